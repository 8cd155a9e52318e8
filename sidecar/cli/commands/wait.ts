import type { Command } from 'commander';
import { formatDuration } from '../../protocol/format';
import { isMoving } from '../../protocol/states';
import { showPlan } from '../act';
import { duration, examples, planCommand } from '../arguments';
import { request } from '../engine';
import { EXIT_BY_STATE, follow } from '../follow';
import { note } from '../output';

export function wait(program: Command): void {
  planCommand(program, 'wait')
    .summary('wait until a plan needs you, or is done')
    .description(
      'Wait until a plan is neither queued nor processing. Exits with 0 for review or applied, 1 errored, 5 stuck, 6 cancelled, 7 timed out.',
    )
    .option('--timeout <duration>', 'give up after this long, such as 90s or 1.5h; the plan goes on', duration)
    .addHelpText('after', examples('belay wait k3f --timeout 30m && belay apply k3f'))
    .action(async (id: string, { timeout }: { timeout?: number }) => {
      const found = await request('belay/get', { id });
      const plan = isMoving(found.state) ? await follow(found, { timeoutMs: timeout }) : found;
      if (isMoving(plan.state)) note(`Timed out after ${formatDuration(Number(timeout))}. The plan goes on.`);
      process.exitCode = EXIT_BY_STATE[plan.state];
      showPlan(plan);
    });
}
