import { foldersAbove } from '@repoyoke/provider-kit';

/** `private` is an empty folder that is gone after the run. */
export type Access = 'read' | 'write' | 'private';

/** By real path. What holds for a path holds below it, down to the next path that is listed. */
export type Mounts = Map<string, Access>;

/**
 * A folder between a writable mount and a read-only one could be renamed, and another put in its place. Making it a
 * mount point forbids that.
 */
function withPinnedParents(mounts: Mounts): Mounts {
  const pinned = new Map(mounts);
  for (const [path, access] of mounts) {
    const above = foldersAbove(path);
    const nearest = above.findIndex((folder) => mounts.has(folder));
    if (access !== 'read' || nearest < 0 || mounts.get(above[nearest]!) !== 'write') continue;
    for (const folder of above.slice(0, nearest)) pinned.set(folder, 'write');
  }
  return pinned;
}

/** Bubblewrap's arguments. A later mount covers an earlier one, so the outer folders come first. */
export function mountArgs(mounts: Mounts): string[] {
  return [...withPinnedParents(mounts)]
    .sort(([one], [other]) => one.length - other.length)
    .flatMap(([path, access]) => {
      if (access === 'private') return ['--tmpfs', path];
      return [access === 'write' ? '--bind-try' : '--ro-bind-try', path, path];
    });
}
