import { readdirSync } from 'node:fs';
import type { Inventory, RawPath } from '../contract/git.ts';
import type { GitListing } from './listing.ts';
import { diskPath } from './paths.ts';

/** What package managers fill. */
export const DEPENDENCY_FOLDERS: ReadonlySet<string> = new Set(
  'node_modules .pnpm-store bower_components .venv venv .tox .terraform'.split(' '),
);

/** What tools fill as they run, also inside a dependency folder. */
export const CACHE_FOLDERS: ReadonlySet<string> = new Set(
  '.cache .turbo .parcel-cache .vite .gradle __pycache__ .pytest_cache .mypy_cache .ruff_cache'.split(' '),
);

/** Dependency, cache and build folders: tools fill them, and can fill them again. */
export const DISPOSABLE_FOLDERS: ReadonlySet<string> = new Set([
  ...DEPENDENCY_FOLDERS,
  ...CACHE_FOLDERS,
  ...'dist build target coverage .next .nuxt .svelte-kit'.split(' '),
]);

/** Walks the disk, because git lists neither a nested `.git` nor what lies in a submodule's folder. */
export function takeInventory(root: string, tracked: GitListing): Inventory {
  const inventory: Inventory = { tracked, untracked: [], nestedGit: [], disposable: [] };

  const visit = (folder: RawPath): void => {
    const prefix = folder && `${folder}/`;
    const trackedNames = tracked.namesIn(prefix);
    for (const entry of readdirSync(diskPath(root, prefix), { withFileTypes: true, encoding: 'latin1' })) {
      const { name } = entry;
      const path = prefix + name;
      if (name.toLowerCase() === '.git') {
        if (path !== '.git') inventory.nestedGit.push(path);
      } else if (!entry.isDirectory()) {
        if (!trackedNames.has(name)) inventory.untracked.push(path);
      } else if (DISPOSABLE_FOLDERS.has(name) && !trackedNames.has(name) && !tracked.hasBelow(path)) {
        inventory.disposable.push(path);
      } else visit(path);
    }
  };
  visit('');
  return inventory;
}
