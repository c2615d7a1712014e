import type { PluginContext, Task } from '@repoyoke/core';
import { knownRegistries, projectSettings, registryOf, userSettings } from '@repoyoke/provider-kit';

/** How Cargo's lockfile names crates.io. */
const CRATES_INDEX = 'https://github.com/rust-lang/crates.io-index';

/** Those of the origins that are no registry of the user's. npm and Yarn are slow to name theirs, so they come last. */
export async function unconfigured(origins: string[], task: Task, context: PluginContext<unknown>): Promise<string[]> {
  const without = (left: string[], registries: string[]): string[] => {
    const addresses = registries.map((name) => (name.includes('://') ? name : `https://${name}`));
    const known = new Set(addresses.filter((address) => URL.canParse(address)).map(originOf));
    return left.filter((origin) => !known.has(origin));
  };
  const settings = [...userSettings(context.env), ...projectSettings(task)];
  let left = without(origins, [CRATES_INDEX, ...knownRegistries(context.env, settings)]);
  for (const program of ['npm', 'yarn']) if (left.length > 0) left = without(left, await registryOf(program, context));
  return left;
}

/** A git index is one repository among its host's. */
export function originOf(address: string): string {
  const { origin, hostname } = new URL(address);
  return origin === 'null' || hostname === 'github.com' ? address : origin;
}
