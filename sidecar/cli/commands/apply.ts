import type { Command } from 'commander';
import { send, showPlan } from '../act';
import { examples, filled, planCommand } from '../arguments';

export function apply(program: Command): void {
  planCommand(program, 'apply')
    .summary("commit a plan's result to your branch")
    .description(
      "Make one commit with the plan's result, on the branch that it started from. Uncommitted work is never overwritten: the apply is blocked instead, and exits with 1.",
    )
    .option('-m, --message <text>', 'the commit message', filled)
    .option('--branch <name>', 'commit on this new branch, and leave yours alone', filled)
    .option('--skip-checks', 'apply although the checks did not pass')
    .addHelpText('after', examples('belay apply k3f', 'belay apply k3f --branch json-flag -m "Add a --json flag"'))
    .action(async (id: string, options: { message?: string; branch?: string; skipChecks?: boolean }) => {
      const { plan } = await send(id, { type: 'apply', ...options });
      if (plan.state !== 'applied') process.exitCode = 1;
      showPlan(plan);
    });
}
