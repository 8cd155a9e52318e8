import { closeAbandoned } from './sandbox';

export const mochaHooks = { afterEach: closeAbandoned };
