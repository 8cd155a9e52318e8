import { setTimeout as delay } from 'node:timers/promises';

/** Polls until `probe` gives something truthy, and returns it. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeoutMs = 60_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value as Exclude<T, false | null | undefined>;
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}`);
    await delay(20);
  }
}
