import type { Command } from 'commander';
import { act, RESTORE_FAULTS } from '../act';
import { planCommand } from '../arguments';

export function reset(program: Command): void {
  planCommand(program, 'reset')
    .summary('try the step again, from the last checkpoint')
    .description(
      "Stop what is left, save the partial work as a checkpoint, restore the last good one, forget the agent's conversation, and queue the step again.",
    )
    .option('--force', 'reset a plan that is running well')
    .action((id: string, options: { force?: boolean }) => act(id, { type: 'reset', ...options }, RESTORE_FAULTS));
}
