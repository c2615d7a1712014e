import { join } from 'node:path';
import type { PluginContext, RoomRequest, Site } from '@repoyoke/core';
import { copyKeys } from './keys.ts';
import { writeChangesOutsidePatterns } from './sparse.ts';
import { fillSubmodules } from './submodules.ts';

/** In the order of the task's repos. A room's site is new for each use. */
const completions = new WeakMap<Site, Promise<void>[]>();

/**
 * Adds what a room's checkout lacks. That runs git outside the sandbox, under a config that any repo's set-up can write.
 * So the first repo to arrive has it done for all, and none goes on before that has ended.
 */
export async function completeCheckout(request: RoomRequest, context: PluginContext): Promise<void> {
  const { task, site, trees } = request;
  const completeAll = (): Promise<void>[] =>
    task.repos.map(async (repo, at) => {
      const checkout = site.checkouts.find(({ name }) => name === repo.name)!;
      const gitDir = join(checkout.path, '.git');
      copyKeys(repo, gitDir);
      await writeChangesOutsidePatterns({ repo, checkout, tree: trees[at]! });
      await fillSubmodules({ task, repo, checkout, site }, gitDir, context);
    });
  if (!completions.has(site)) completions.set(site, completeAll());
  const all = completions.get(site)!;
  await Promise.allSettled(all);
  await all[task.repos.findIndex(({ name }) => name === request.repo.name)];
}
