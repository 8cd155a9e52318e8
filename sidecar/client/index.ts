// All that a client needs to reach the engine.

export { clientEnvironment } from '../system/environment';
export { homeFile, resolveHome } from '../system/paths';
export { type Client, connect } from './connection';
export { type EngineHealth, probeEngine, restartEngine, stopEngine } from './control';
export { typedRequest } from './rpc';
export { hasUnfinishedPlans, reachEngine } from './socket';
export { type Transport, transportOver } from './transport';
export type { EngineOptions, Request } from './types';
