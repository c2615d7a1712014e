import { lstatSync } from 'node:fs';
import type { Listing, RawPath } from '@repoyoke/core';
import { diskPath, ifPresent, SUBMODULE_MODE } from '@repoyoke/core/helpers';

/** A folder that keeps its inode and ctime has the same entries, mode and attributes. No program can set a ctime. */
export interface FolderStamp {
  path: RawPath;
  ino: number;
  ctimeMs: number;
}

/** `changed` is still the same folder, so that those inside it can be judged. */
export type FolderCondition = 'intact' | 'changed' | 'gone';

export function stampFolder(root: string, path: RawPath): FolderStamp {
  const { ino, ctimeMs } = lstatSync(diskPath(root, path));
  return { path, ino, ctimeMs };
}

/** Of every folder that a checkout of `files` has, but the top one. Parents come before their children. */
export function stampCheckout(root: string, files: Listing): FolderStamp[] {
  return [...files.folders(), ...files.withMode(SUBMODULE_MODE)].flatMap((path) => {
    // Where letter case does not count, a file may have taken a folder's place.
    const stats = ifPresent(() => lstatSync(diskPath(root, path)));
    return stats?.isDirectory() ? [{ path, ino: stats.ino, ctimeMs: stats.ctimeMs }] : [];
  });
}

export function conditionOf(root: string, { path, ino, ctimeMs }: FolderStamp): FolderCondition {
  const stats = lstatSync(diskPath(root, path), { throwIfNoEntry: false });
  if (!stats?.isDirectory() || stats.ino !== ino) return 'gone';
  return stats.ctimeMs === ctimeMs ? 'intact' : 'changed';
}
