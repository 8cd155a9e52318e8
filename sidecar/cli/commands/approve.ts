import type { Command } from 'commander';
import { act } from '../act';
import { planCommand } from '../arguments';

export function approve(program: Command): void {
  planCommand(program, 'approve')
    .description('start the steps that the planner proposed')
    .action((id: string) => act(id, { type: 'approve' }));
}
