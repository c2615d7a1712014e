import { readdirSync } from 'node:fs';
import type { Inventory, RawPath } from '../contract/git.ts';
import { diskPath, parentsOf } from './paths.ts';
import type { Entries } from './trees.ts';

/** Dependency, cache and build folders: tools fill them, and can fill them again. */
export const DISPOSABLE_FOLDERS: ReadonlySet<string> = new Set(
  [
    'node_modules .pnpm-store bower_components .venv venv .terraform',
    '.cache .turbo .parcel-cache .vite .gradle .tox __pycache__ .pytest_cache .mypy_cache .ruff_cache',
    'dist build target coverage .next .nuxt .svelte-kit',
  ].flatMap((names) => names.split(' ')),
);

/** Walks the disk, because git lists neither a nested `.git` nor what lies in a submodule's folder. */
export function takeInventory(root: string, tracked: Entries): Inventory {
  const inventory: Inventory = { tracked, untracked: [], nestedGit: [], disposable: [] };
  let trackedFolders: Set<RawPath> | undefined;
  const holdsTracked = (folder: RawPath): boolean =>
    tracked.has(folder) || (trackedFolders ??= new Set([...tracked.keys()].flatMap(parentsOf))).has(folder);

  const visit = (prefix: RawPath): void => {
    for (const entry of readdirSync(diskPath(root, prefix), { withFileTypes: true, encoding: 'latin1' })) {
      const path = prefix + entry.name;
      if (entry.name === '.git') {
        if (prefix) inventory.nestedGit.push(path);
      } else if (!entry.isDirectory()) {
        if (!tracked.has(path)) inventory.untracked.push(path);
      } else if (DISPOSABLE_FOLDERS.has(entry.name) && !holdsTracked(path)) inventory.disposable.push(path);
      else visit(`${path}/`);
    }
  };
  visit('');
  return inventory;
}
