import { headCommit, lineage } from '../../core/history';
import { checkpointById, currentStep, liveSteps, type Plan } from '../../core/plan';
import { listChanges, readFile, snapshotLive } from '../../git/diff';
import type { GitContext } from '../../git/types';
import { BelayError, messageOf } from '../../protocol/errors';
import { oneLine } from '../../protocol/format';
import type { Result } from '../../protocol/methods';
import type { Params } from '../../protocol/params';
import type { Engine } from '../engine';
import { gitEnvironment } from '../plan-environment';
import { workspaceOf } from '../supervisor';
import type { Call } from './call';

/** A null `to` means the worktree as it is now. */
type Range = { from: string; to: string | null };

function stepRange(plan: Plan, name: string): Range {
  const steps = liveSteps(plan);
  const step =
    steps.find(({ spec }) => spec.name === name) ?? (/^\d+$/.test(name) ? steps[Number(name) - 1] : undefined);
  if (step === undefined) {
    throw new BelayError(
      'not-found',
      `Plan ${plan.id} has no step "${oneLine(name, 60)}". \`belay status ${plan.id}\` lists them.`,
    );
  }
  if (plan.policy?.settings.checkpoints === false) {
    throw new BelayError(
      'not-allowed',
      `Plan ${plan.id} runs with \`checkpoints: false\`, so it has only the diff of the whole plan.`,
    );
  }
  const path = lineage(plan, plan.head);
  const own = path.find((checkpoint) => checkpoint.step === step.key);
  const owed = plan.chores.some((chore) => chore.kind === 'checkpoint' && chore.step === step.key);
  const head = path[0]?.commit ?? plan.origin.commit;
  if (own) return { from: checkpointById(plan, own.parent)?.commit ?? own.commit, to: own.commit };
  return { from: head, to: owed || (step === currentStep(plan) && step.state !== 'pending') ? null : head };
}

function wholeRange(plan: Plan): Range {
  const from = plan.checkpoints[0]?.commit;
  if (from === undefined) return { from: plan.origin.commit, to: plan.origin.commit };
  // Until setup's files are marked as its own, they would look like the plan's work.
  return { from, to: plan.landed || plan.readiness === 'unsealed' ? headCommit(plan) : null };
}

/** What stops a checkpoint also stops this, and that is just when a person wants to see what is safe. */
async function current(engine: Engine, plan: Plan, git: GitContext): Promise<{ to: string; warning: string | null }> {
  const workspace = workspaceOf(engine.home, plan, engine.plans.world.machine);
  try {
    return { to: await snapshotLive(git, workspace, headCommit(plan)), warning: null };
  } catch (error) {
    const warning = `This diff ends at the last checkpoint, since the worktree cannot be read: ${messageOf(error)}`;
    return { to: headCommit(plan), warning };
  }
}

export async function diff({ engine }: Call, { id, step }: Params<'belay/diff'>): Promise<Result<'belay/diff'>> {
  const plan = engine.plans.get(id);
  const git = { env: gitEnvironment(engine.home, plan.id) };
  const { from, to: fixed } = step === undefined ? wholeRange(plan) : stepRange(plan, step);
  const { to, warning } = fixed === null ? await current(engine, plan, git) : { to: fixed, warning: null };
  const { repo } = plan.origin;
  return { repo, from, to, warning, files: await listChanges(git, repo, from, to) };
}

export async function file({ engine }: Call, { id, tree, path }: Params<'belay/file'>): Promise<Result<'belay/file'>> {
  const plan = engine.plans.get(id);
  const content = await readFile({ env: gitEnvironment(engine.home, plan.id) }, plan.origin.repo, tree, path);
  return content && { base64: content.toString('base64') };
}
