import type { Build } from './views';

export const BUILD: Build = { version: BELAY_VERSION, builtAt: BELAY_BUILT_AT };

export function isNewer(a: Build, b: Build): boolean {
  const [left, right] = [a, b].map(({ version, builtAt }) => [
    ...version.split('.', 3).map((n) => parseInt(n, 10)),
    builtAt,
  ]);
  const difference = left?.map((part, index) => part - (right?.[index] ?? 0)).find((gap) => gap !== 0);
  return difference !== undefined && difference > 0;
}
