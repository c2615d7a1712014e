import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Inventory, Listing, RawPath, TreeChange } from '../contract/git.ts';
import { diskPath, displayPath, foldCase, isSameFile, parentsOf, rawPathOf } from '../git/paths.ts';
import { lstatIfPresent } from '../support/files.ts';

// Two ways in which `git add` tells another story than the disk. Each function gives the index entries that put it right.

const LARGEST_COMPARED = 64n * 1024n * 1024n;

/**
 * A file that was committed before its line-ending or LFS rule converts to another blob, though nobody has touched it.
 * Of the paths that git has just `added`, these are the ones that still hold the bytes of their entry.
 */
export function undoneConversions(root: string, tracked: Listing, added: RawPath[]): TreeChange[] {
  return added.flatMap((rawPath) => {
    const entry = tracked.get(rawPath);
    const stats = entry && lstatIfPresent(diskPath(root, rawPath));
    if (!entry || !stats?.isFile() || stats.size > LARGEST_COMPARED) return [];
    if (entry.mode !== (stats.mode & 0o100n ? '100755' : '100644')) return [];
    const bytes = readFileSync(diskPath(root, rawPath));
    const hash = createHash(entry.id.length === 40 ? 'sha1' : 'sha256').update(`blob ${bytes.length}\0`);
    return hash.update(bytes).digest('hex') === entry.id ? [{ rawPath, before: null, after: entry }] : [];
  });
}

/** Where letter case does not count, git keeps the old name of a file or folder that was renamed to another case. */
export function renamesOfCase(root: string, { tracked, untracked }: Inventory): TreeChange[] {
  if (untracked.length === 0) return [];
  const byFold = new Map(Array.from(tracked.paths(), (path) => [foldCase(path), path]));
  const renames = untracked.flatMap((onDisk) => {
    const old = byFold.get(foldCase(onDisk));
    if (old === undefined || !isSameFile(root, old, onDisk)) return [];
    // Git on macOS composes accents, whatever the disk has.
    const name = rawPathOf(displayPath(onDisk).normalize());
    // Two tracked folders that differ only in case are one on disk, under either's name.
    const oldParents = parentsOf(old);
    const liesInTwin = parentsOf(name).some((parent) => !oldParents.includes(parent) && tracked.hasBelow(parent));
    return liesInTwin || displayPath(name) === displayPath(old).normalize()
      ? []
      : [{ old, name, entry: tracked.get(old)! }];
  });
  return [
    ...renames.map(({ old, entry }) => ({ rawPath: old, before: entry, after: null })),
    ...renames.map(({ name, entry }) => ({ rawPath: name, before: null, after: entry })),
  ];
}
