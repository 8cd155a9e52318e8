import type { Result } from '../protocol/methods';
import type { Method, Params } from '../protocol/params';

/** Sends a request to the engine. It rejects with a BelayError. */
export type Request = <M extends Method>(method: M, params: Params<M>) => Promise<Result<M>>;

export interface EngineOptions {
  home: string;
  /** The folder that holds this client's `engine.js`. */
  dist: string;
  /**
   * What to do when no engine runs. `always` starts one; `unless-stopped` rejects with `engine-stopped` after a
   * `belay engine stop`; `never` rejects with `engine-unreachable`.
   */
  start: 'always' | 'unless-stopped' | 'never';
  /** What a new engine's own small environment is picked from. By default, this process's. */
  env?: NodeJS.ProcessEnv;
}
