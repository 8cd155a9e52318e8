// The engine says which actions a plan has. This file only names them, for menus and buttons.

import type { ActionName, ReasonCode } from '../sidecar/protocol/states';
import type { PlanSummary } from '../sidecar/protocol/views';
import { isTroubled, standingOf } from './wording';

export interface Offer {
  command: string;
  label: string;
  /** What it does, and what it keeps. */
  effect: string;
}

export const ACTION_OFFERS: Record<ActionName, Offer> = {
  approve: { command: 'belay.approve', label: 'Approve', effect: 'Starts on the steps as they are written.' },
  apply: { command: 'belay.apply', label: 'Apply', effect: 'Makes one commit. Keeps your uncommitted work as it is.' },
  resume: {
    command: 'belay.resume',
    label: 'Resume',
    effect: 'Goes on from here. Keeps the files and the conversation as they are.',
  },
  reset: {
    command: 'belay.resetStuckPlan',
    label: 'Reset stuck plan',
    effect: 'Tries again from the last checkpoint. Keeps finished steps, and saves the partial work first.',
  },
  cancel: {
    command: 'belay.cancel',
    label: 'Cancel',
    effect: 'Stops the plan. Keeps its files, checkpoints and history.',
  },
  amend: { command: 'belay.amend', label: 'Amend…', effect: 'Tells the agent more, in the same conversation.' },
  takeover: {
    command: 'belay.takeOver',
    label: 'Take Over',
    effect: 'Stops the plan and opens a terminal in its worktree. Keeps your edits.',
  },
  revert: {
    command: 'belay.revert',
    label: 'Revert and Plan Again…',
    effect: 'Plans again from the base. Keeps the old checkpoints and decisions.',
  },
  rollback: {
    command: 'belay.rollback',
    label: 'Roll Back…',
    effect: 'Takes files, steps and decisions back to a checkpoint. It can be undone.',
  },
  delete: { command: 'belay.delete', label: 'Delete', effect: 'Removes the plan, its worktree and its checkpoints.' },
};

export const VIEW_OFFERS = {
  page: { command: 'belay.showPlan', label: 'Show Plan', effect: 'Opens the plan page.' },
  changes: { command: 'belay.showChanges', label: 'View Changes', effect: 'Opens the changed files side by side.' },
  output: { command: 'belay.showOutput', label: 'Show Output', effect: 'Follows the output in a terminal.' },
  strategy: { command: 'belay.openStrategy', label: 'Open Strategy', effect: 'Opens the steps to read or edit.' },
  worktree: { command: 'belay.openWorktree', label: 'Open Worktree', effect: 'Opens its folder in a new window.' },
  branch: { command: 'belay.applyToBranch', label: 'Apply to New Branch…', effect: 'Leaves your branch as it is.' },
} satisfies Record<string, Offer>;

const ANSWER: Offer = { ...ACTION_OFFERS.amend, label: 'Answer…', effect: 'Answers the agent, which then goes on.' };

/** The few things that a plan which waits for a person most likely wants, best first. */
export function nextMoves(plan: PlanSummary): Offer[] {
  const can = (action: ActionName, offer = ACTION_OFFERS[action]): Offer[] =>
    plan.actions.includes(action) ? [offer] : [];
  if (isTroubled(plan)) return [...can('resume'), ...can('reset'), ...can('cancel')];
  const moves: Partial<Record<ReasonCode, Offer[]>> = {
    'approve-strategy': [...can('approve'), VIEW_OFFERS.strategy, ...can('amend')],
    'needs-input': can('amend', ANSWER),
    'ready-to-apply': [VIEW_OFFERS.changes, ...can('apply'), ...can('amend')],
    'apply-blocked': [...can('apply'), ...can('apply', VIEW_OFFERS.branch), VIEW_OFFERS.worktree],
    'taken-over': can('resume'),
    'rolled-back': can('resume'),
  };
  return (plan.reason && moves[plan.reason.code]) ?? [];
}

/** What the `when` clauses of the menus in package.json match. */
export function menuContext(plan: PlanSummary): string {
  const why = plan.reason ? [`why:${plan.reason.code}`] : [];
  return [`is:${standingOf(plan)}`, ...why, ...plan.actions.map((action) => `can:${action}`)].join(' ');
}
