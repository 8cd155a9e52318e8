import type * as vscode from 'vscode';
import type { PlanSummary } from '../sidecar/protocol/views';
import type { Link } from './engine/link';
import type { Plans } from './model/plans';

/** What every part of the extension is given. */
export interface Belay {
  context: vscode.ExtensionContext;
  log: vscode.LogOutputChannel;
  home: string;
  dist: string;
  link: Link;
  plans: Plans;
}

/** What a command acts on. `plan` is the plan as the user saw it, which may no longer be how it is. */
export interface Target {
  plan: PlanSummary;
  /** A step's number, from 1. */
  step?: number;
  checkpoint?: string;
}
