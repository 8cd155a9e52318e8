/** Skips a test with a warning, for want of something that a machine may be unable to give. */
export function skipWithout(test: Mocha.Context, what: string): never {
  console.error(`\n!!! SKIPPING "${test.test.fullTitle()}". It needs ${what}.\n`);
  test.skip();
}

/** For a program that `.ci/run` installs, so that its absence there is a failure. */
export function skipWithoutProgram(test: Mocha.Context, program: string): never {
  if (process.env.CI === 'true' && process.platform === 'linux') throw new Error(`${program} is not installed.`);
  skipWithout(test, program);
}
