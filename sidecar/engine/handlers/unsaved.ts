import { headCommit } from '../../core/history';
import { hasUnappliedWork } from '../../core/permitted';
import type { Plan } from '../../core/plan';
import { showNames } from '../../git/names';
import { unsavedFiles } from '../../git/snapshot';
import type { Engine } from '../engine';
import { gitEnvironment } from '../plan-environment';
import { workspaceOf } from '../workspace';

/** The files edited by hand in a plan whose records show no work, such as one that failed in setup; null if none. */
export async function editsByHand({ home, plans }: Engine, plan: Plan): Promise<string | null> {
  const settled = plan.status.state !== 'processing' && plan.readiness !== 'unsealed';
  if (!settled || plan.head === null || plan.landed || hasUnappliedWork(plan)) return null;
  const ctx = { env: gitEnvironment(home, plan.id) };
  const names = await unsavedFiles(ctx, workspaceOf(home, plan, plans.world.machine), headCommit(plan));
  return names.length > 0 ? showNames(names) : null;
}
