import type { Command } from 'commander';
import { act, RESTORE_FAULTS } from '../act';
import { examples, filled, planCommand } from '../arguments';

export function rollback(program: Command): void {
  planCommand(program, 'rollback')
    .summary('go back to a checkpoint')
    .description(
      'Take files, steps and decisions back to a checkpoint. The plan then waits for you. Rolling back to a later checkpoint undoes it.',
    )
    .argument('<checkpoint>', 'its id, as `belay status` lists it', filled)
    .addHelpText('after', examples('belay rollback k3f 2 && belay resume k3f'))
    .action((id: string, checkpoint: string) => act(id, { type: 'rollback', checkpoint }, RESTORE_FAULTS));
}
