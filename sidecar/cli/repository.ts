import { clientEnvironment } from '../client/index';

/** The top folder of the checkout that the command was run in. */
export async function currentRepository(): Promise<string> {
  const { findRepository } = await import('../git/origin');
  return (await findRepository({ env: clientEnvironment() }, process.cwd())).repo;
}
