import { takeCheckpoint } from '../git/checkpoint';
import type { Checkpoint, CheckpointRequest } from '../git/types';
import { messageOf } from '../protocol/errors';
import type { Attempt } from './attempt';

export function journalCheckpoint(attempt: Attempt, { commit, changed, warnings }: Checkpoint): void {
  attempt.warn(warnings);
  attempt.journal({ type: 'checkpoint', saved: { kind: 'taken', commit, changed } });
}

/** Takes a checkpoint and journals how that went. One that was stopped has not failed: it is still owed. */
export async function checkpoint(attempt: Attempt, request: CheckpointRequest): Promise<Checkpoint | Error> {
  let taken: Checkpoint;
  try {
    taken = await takeCheckpoint(attempt.git, attempt.job.workspace, request);
  } catch (error) {
    if (!attempt.aborted) attempt.journal({ type: 'checkpoint', saved: { kind: 'failed', message: messageOf(error) } });
    return error instanceof Error ? error : new Error(messageOf(error));
  }
  journalCheckpoint(attempt, taken);
  return taken;
}

/** The work's result is in the journal already, and stands whatever happens here. */
export async function checkpointAfterWork(attempt: Attempt, request: CheckpointRequest | null): Promise<void> {
  if (request === null) return;
  attempt.watchdog.restart();
  await checkpoint(attempt, request);
}
