import type { AgentEvent } from '../agents/types';
import { oneLine, truncate } from '../protocol/format';

const MAX_TOOL_LINES = 12;

const dim = (text: string): string => `\x1b[2m${text}\x1b[22m`;

function toolOutput(output: string): string {
  const lines = output.trimEnd().split('\n');
  const shown = lines.slice(0, MAX_TOOL_LINES).map((line) => truncate(line, 300));
  if (lines.length > MAX_TOOL_LINES) shown.push(`… ${lines.length - MAX_TOOL_LINES} more lines`);
  return shown.map((line) => dim(`  ${line}`)).join('\n');
}

function lineOf(event: AgentEvent): string | null {
  switch (event.type) {
    case 'tool-start':
      return `\x1b[36m▸ ${oneLine(event.title, 300)}\x1b[39m`;
    case 'tool-end':
      return event.output.trim() === '' ? (event.failed ? dim('  (did not succeed)') : null) : toolOutput(event.output);
    case 'denial':
      return `\x1b[33m✗ Denied: ${oneLine(event.title, 300)}. ${event.remedy}\x1b[39m`;
    case 'notice':
      return dim(truncate(event.text.trimEnd(), 2000));
    default:
      return null;
  }
}

/** Returns a function that writes an agent's events as text for a person. Null ends the last line. */
export function transcript(print: (text: string) => void): (event: AgentEvent | null) => void {
  let midLine = false;
  return (event) => {
    if (event?.type === 'text') {
      print(event.text);
      midLine = event.text === '' ? midLine : !event.text.endsWith('\n');
      return;
    }
    const line = event && lineOf(event);
    if (event && line === null) return;
    print(`${midLine ? '\n' : ''}${line === null ? '' : `${line}\n`}`);
    midLine = false;
  };
}
