import * as vscode from 'vscode';
import { inert } from '../text';

/** Asks for a line of text. Unless it is optional, an empty one is not accepted. */
export function askText(
  title: string,
  prompt: string,
  { optional = false, ...rest }: vscode.InputBoxOptions & { optional?: boolean } = {},
): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: inert(title),
    prompt: inert(prompt),
    ignoreFocusOut: true,
    validateInput: (text) => (optional || text.trim() ? undefined : 'Type something, or press Escape.'),
    ...rest,
  });
}

export async function askAmount(title: string, prompt: string, above: number): Promise<number | undefined> {
  const amount = (text: string): number => Number(text.trim().replace(/^\$/, ''));
  const answer = await askText(title, prompt, {
    validateInput: (text) => (amount(text) > above ? undefined : `Give an amount in US dollars above ${above}.`),
  });
  return answer === undefined ? undefined : amount(answer);
}

/** Has the user agree to one thing, without a modal. */
export async function agree(title: string, situation: string, label: string, detail: string): Promise<boolean> {
  const options = { title: inert(title), placeHolder: inert(situation) };
  return (await vscode.window.showQuickPick([{ label, detail }], options)) !== undefined;
}
