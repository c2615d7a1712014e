import type { Inventory, TreeChange } from '../contract/git.ts';
import { displayPath, foldCase, isSameFile, parentsOf, rawPathOf } from '../git/paths.ts';

/**
 * Where letter case does not count, `git add` keeps the old name of a file or folder that was renamed to another case.
 * These changes give the index the names that the disk has.
 */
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
