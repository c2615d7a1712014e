import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { FolderStamp, Inventory, RawPath } from '../contract/git.ts';
import { conditionOf } from './folder-stamps.ts';
import type { GitListing } from './listing.ts';
import { diskPath, parentsOf } from './paths.ts';

/** Dependency, cache and build folders: tools fill them, and can fill them again. */
export const DISPOSABLE_FOLDERS: ReadonlySet<string> = new Set(
  [
    'node_modules .pnpm-store bower_components .venv venv .terraform',
    '.cache .turbo .parcel-cache .vite .gradle .tox __pycache__ .pytest_cache .mypy_cache .ruff_cache',
    'dist build target coverage .next .nuxt .svelte-kit',
  ].flatMap((names) => names.split(' ')),
);

/** A checkout as it was made, when its folders held nothing but `files`. */
export interface CleanCheckout {
  files: GitListing;
  stamps: FolderStamp[];
  /** By the file system's clock. A folder that is as new could change again and keep its ctime. */
  stampedAt: number;
}

/** Walks the disk, because git lists neither a nested `.git` nor what lies in a submodule's folder. */
export function takeInventory(root: string, tracked: GitListing, checkout?: CleanCheckout): Inventory {
  const inventory: Inventory = { tracked, untracked: [], nestedGit: [], disposable: [] };
  const subfoldersIfClean = checkout && shortcutsIn(root, checkout, tracked);

  const visit = (folder: RawPath): void => {
    const subfolders = subfoldersIfClean?.(folder);
    if (subfolders) return subfolders.forEach(visit);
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

/** A folder need not be read while it is as it was checked out, and all that lies in it is still tracked. */
function shortcutsIn(
  root: string,
  { files, stamps, stampedAt }: CleanCheckout,
  tracked: GitListing,
): (folder: RawPath) => RawPath[] | undefined {
  const folders = new Map(stamps.map((stamp) => [stamp.path, { stamp, subfolders: [] as RawPath[] }]));
  for (const { path } of stamps) folders.get(dirname(path))?.subfolders.push(path);
  for (const { rawPath, after } of files.changesTo(tracked))
    if (!after) for (const parent of parentsOf(rawPath)) folders.delete(parent);
  return (folder) => {
    const known = folders.get(folder);
    return known && known.stamp.ctimeMs < stampedAt && conditionOf(root, known.stamp) === 'intact'
      ? known.subfolders
      : undefined;
  };
}
