import type { Command } from 'commander';
import { act } from '../act';
import { examples, filled, planCommand } from '../arguments';

export function amend(program: Command): void {
  planCommand(program, 'amend')
    .summary('tell the agent more')
    .description(
      'Tell the agent more, in the same conversation: an answer, a correction or a further step. It interrupts a running agent. On a strategy, the planner revises it.',
    )
    .argument('<text...>', 'what to say')
    .addHelpText('after', examples('belay amend k3f "Use the existing logger, and add a test."'))
    .action((id: string, words: string[]) => act(id, { type: 'amend', text: filled(words.join(' ')) }));
}
