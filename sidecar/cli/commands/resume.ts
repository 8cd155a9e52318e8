import type { Command } from 'commander';
import { act } from '../act';
import { planCommand, usd } from '../arguments';

export function resume(program: Command): void {
  planCommand(program, 'resume')
    .summary('go on, with the files as they are')
    .description(
      "Go on with the files and the agent's conversation as they are. Finished steps do not run again, and no approval is skipped.",
    )
    .option('--cap <usd>', "raise the plan's spending cap", usd)
    .option('--accept', "take the known spend, and today's settings, where the saved ones are unknown")
    .action((id: string, options: { cap?: number; accept?: boolean }) => act(id, { type: 'resume', ...options }));
}
