import type { Command } from 'commander';
import { send } from '../act';
import { planCommand } from '../arguments';
import { answer, paint } from '../output';

export function deletePlan(program: Command): void {
  planCommand(program, 'delete')
    .description('remove a plan, its worktree and its checkpoints')
    .option('--force', 'also when it holds work that was never applied')
    .action(async (id: string, options: { force?: boolean }) => {
      const { plan } = await send(id, { type: 'delete', ...options });
      answer(plan, () => [paint('plain', `Deleted ${plan.id}: ${plan.title}`)]);
    });
}
