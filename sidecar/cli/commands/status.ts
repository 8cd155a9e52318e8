import type { Command } from 'commander';
import { planCommand } from '../arguments';
import { request } from '../engine';
import { answer } from '../output';
import { fullText } from '../plan-text';

export function status(program: Command): void {
  planCommand(program, 'status')
    .description('show where a plan stands, why, and what to do next')
    .option('-a, --all', 'cut no list short, and show superseded decisions')
    .action(async (id: string, { all = false }: { all?: boolean }) => {
      const plan = await request('belay/get', { id });
      answer(plan, () => fullText(plan, all));
    });
}
