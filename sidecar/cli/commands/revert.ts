import type { Command } from 'commander';
import { act, RESTORE_FAULTS } from '../act';
import { examples, filled, planCommand } from '../arguments';

export function revert(program: Command): void {
  planCommand(program, 'revert')
    .summary('plan again from the start')
    .description('Plan again from the base. Old decisions and checkpoints stay, marked as superseded.')
    .option('--guidance <text>', 'what the planner should do differently', filled)
    .addHelpText('after', examples('belay revert k3f --guidance "Leave the public API as it is."'))
    .action((id: string, options: { guidance?: string }) => act(id, { type: 'revert', ...options }, RESTORE_FAULTS));
}
