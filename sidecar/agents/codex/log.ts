// Codex's log on stderr is the only place where it says how long it will wait before a retry, or that it is compacting.

export const LOG_FILTER =
  'codex_core::responses_retry=warn,codex_core::session::turn=trace,codex_core::session::world_state=trace';

export type LogLine =
  | { kind: 'retry'; delayMs: number; status: number }
  | { kind: 'compacting' }
  /** It can quote the agent, so it is no evidence of why a run failed. */
  | { kind: 'tool-error'; text: string }
  | { kind: 'chatter' }
  | { kind: 'other' };

const RETRY = /^\S+Z +WARN .*?codex_core::responses_retry: .* delay=([\d.]+)(ms|s)\b(?:.* http_status_code=(\d+))?/;
const COMPACTING = /^\S+Z TRACE .*?\brun_auto_compact\b.* codex_core::session::world_state: /;
const TOOL_ERROR = /^\S+Z ERROR .*?codex_core::tools::\w+: (?:error=)?(.*)/;
const CHATTER = /^\S+Z +(?:TRACE|DEBUG|INFO|WARN) .*?codex_core::|^WARNING: .* could not create PATH aliases/;

export function parseLog(line: string): LogLine {
  const [retry, count, unit, status] = RETRY.exec(line) ?? [];
  if (retry)
    return { kind: 'retry', delayMs: (Number(count) || 0) * (unit === 's' ? 1000 : 1), status: Number(status) || 0 };
  if (COMPACTING.test(line)) return { kind: 'compacting' };
  const text = TOOL_ERROR.exec(line)?.[1];
  if (text !== undefined) return { kind: 'tool-error', text };
  return { kind: CHATTER.test(line) ? 'chatter' : 'other' };
}
