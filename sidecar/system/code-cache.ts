import fs from 'node:fs';
import vm from 'node:vm';
import { unlessMissing, writeAtomically } from './files';

export interface Loaded<Exports> {
  exports: Exports;
  /** Saves what V8 has compiled by now for later processes, unless this one could use what an earlier one saved. */
  keepCompiled: () => void;
}

function cacheOf(file: string): string {
  return `${file}.cache`;
}

/** V8 does not notice damage to what it saved, and crashes on it. So that is kept only as long as one engine runs. */
export function forgetCompiled(file: string): void {
  fs.rmSync(cacheOf(file), { force: true });
}

/**
 * `require` for a bundle beside this one that short-lived processes load over and over. V8 refuses code that another
 * version compiled, but cannot tell that the source has changed, so the file must never be changed in place.
 */
export function requireCompiled<Exports>(file: string): Loaded<Exports> {
  const cache = cacheOf(file);
  const cachedData = unlessMissing(() => fs.readFileSync(cache)) ?? undefined;
  const source = `(function (module, require) {${fs.readFileSync(file, 'utf8')}\n})`;
  const script = new vm.Script(source, { filename: file, cachedData });
  const loaded = { exports: {} as Exports };
  (script.runInThisContext() as (module: object, load: NodeJS.Require) => void)(loaded, require);
  const keepCompiled = (): void => {
    // What was compiled under flags is of no use without them.
    if (script.cachedDataRejected !== false && process.execArgv.length === 0)
      writeAtomically(cache, script.createCachedData());
  };
  return { exports: loaded.exports, keepCompiled };
}
