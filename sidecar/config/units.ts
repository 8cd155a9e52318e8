// Amounts as people write them. Each parser gives null for a text that is not such an amount.

const DECIMAL = String.raw`(?:\d+(?:\.\d*)?|\.\d+)`;
const NUMBER = new RegExp(String.raw`^[-+]?${DECIMAL}(?:e[-+]?\d+)?$`, 'i');
const DURATION_PART = new RegExp(String.raw`(${DECIMAL})\s*([a-z]+)\s*`, 'gy');
const SIZE = new RegExp(String.raw`^(${DECIMAL})\s*(?:([kmgt])(?:i?b)?|b)$`);

const DURATION_UNITS: [RegExp, number][] = [
  [/^(?:ms|msecs?|milliseconds?)$/, 1],
  [/^(?:s|secs?|seconds?)$/, 1000],
  [/^(?:m|mins?|minutes?)$/, 60_000],
  [/^(?:h|hrs?|hours?)$/, 3_600_000],
  [/^(?:d|days?)$/, 86_400_000],
  [/^(?:w|weeks?)$/, 604_800_000],
];

/** A timer set for much longer than this fires at once. */
export const LONGEST_TIMER_MS = 24 * 86_400_000;

export function parseNumber(text: string): number | null {
  return NUMBER.test(text.trim()) ? Number(text) : null;
}

/** "5", "$5" or "5 USD". */
export function parseUsd(text: string): number | null {
  return parseNumber(text.trim().replace(/^\$|usd$/i, ''));
}

/** Milliseconds from "90s", "1.5h", "5 min" or "1h 30m". Only zero may go without a unit. */
export function parseDuration(text: string): number | null {
  if (parseNumber(text) === 0) return 0;
  const written = text.trim().toLowerCase();
  let ms = 0;
  let read = 0;
  for (const [part, amount, unit = ''] of written.matchAll(DURATION_PART)) {
    const factor = DURATION_UNITS.find(([pattern]) => pattern.test(unit))?.[1];
    if (factor === undefined) return null;
    ms += Number(amount) * factor;
    read += part.length;
  }
  return read > 0 && read === written.length ? Math.round(ms) : null;
}

/** Bytes from "512MB" or "1.5 GiB", in powers of 1024. Only zero may go without a unit. */
export function parseSize(text: string): number | null {
  if (parseNumber(text) === 0) return 0;
  const found = SIZE.exec(text.trim().toLowerCase());
  return found && Math.round(Number(found[1]) * 1024 ** (found[2] ? 'kmgt'.indexOf(found[2]) + 1 : 0));
}

/** What to write instead of a text that is not a duration. */
export function durationAdvice(text: string): string {
  const amount = parseNumber(text);
  return amount !== null && amount > 0
    ? `needs a unit, such as ${amount}s or ${amount}m`
    : 'must be a duration, such as 90s, 5m or 1.5h';
}
