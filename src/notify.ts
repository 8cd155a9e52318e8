import * as vscode from 'vscode';
import { inert } from './text';

export interface Button {
  label: string;
  command: string;
  args?: unknown[];
}

const SHOW = {
  info: vscode.window.showInformationMessage,
  warn: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

/** Shows a notification as plain text. It does not wait, since a notification may never be answered. */
export function notify(level: keyof typeof SHOW, message: string, ...buttons: Button[]): void {
  const items = buttons.map((button) => ({ title: button.label, button }));
  void SHOW[level](inert(message, 1000), ...items).then(
    (chosen) => chosen && vscode.commands.executeCommand(chosen.button.command, ...(chosen.button.args ?? [])),
  );
}

/** Shows in the status bar that something is under way. */
export async function withProgress<T>(title: string, work: () => Promise<T>): Promise<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: inert(title) }, work);
}

/** A modal question. Only a loss deserves one. */
export async function confirmLoss(question: string, detail: string, verb: string): Promise<boolean> {
  return (
    (await vscode.window.showWarningMessage(inert(question), { modal: true, detail: inert(detail) }, verb)) === verb
  );
}
