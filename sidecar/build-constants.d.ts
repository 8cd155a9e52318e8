// Replaced with literals by scripts/build.mjs.

declare const BELAY_VERSION: string;
/** Milliseconds since the epoch. It orders two builds of one version. */
declare const BELAY_BUILT_AT: number;
/** False in the shipped build, which then holds no crash points and no settable clock. */
declare const BELAY_TEST_BUILD: boolean;
