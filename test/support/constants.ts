// Source that a test imports directly has not been through the bundler. Its build counts as older than any real one.
Object.assign(globalThis, { BELAY_VERSION: '0.0.0', BELAY_BUILT_AT: 0, BELAY_TEST_BUILD: true });
