// Parsers for option values, and what the commands' definitions share.

import { type Command, InvalidArgumentError } from 'commander';
import { durationAdvice, parseDuration, parseUsd } from '../config/units';

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === null) throw new InvalidArgumentError(`It ${durationAdvice(text)}.`);
  return ms;
}

export function usd(text: string): number {
  const amount = parseUsd(text) ?? 0;
  if (amount > 0 && amount <= 1_000_000) return amount;
  throw new InvalidArgumentError('It must be an amount in USD above 0 and up to a million, such as 2.50.');
}

export function filled(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

export const ID_HELP = "the plan's id, or a unique start of it";

/** A command whose first argument is a plan. */
export function planCommand(program: Command, name: string): Command {
  return program.command(name).argument('<id>', ID_HELP, filled);
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}
