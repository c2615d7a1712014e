import { lstatSync, readdirSync } from 'node:fs';
import type { RawPath } from '../contract/git.ts';
import { diskPath } from '../git/paths.ts';
import { writePrivateFile } from '../support/files.ts';

// The inventory does not enter dependency, cache and build folders, which may hold a million files. What a person or an
// agent has put there is told from set-up's own by its ctime, which no program can set.

export interface ToolFolderStamp {
  /** When set-up had ended, by the file system's clock. */
  time: number;
  /** The folders that it left. One that is moved in later brings its old ctimes along. */
  inodes: Record<RawPath, number>;
}

/** `clock` is any private file on the same file system. */
export function stampToolFolders(root: string, folders: RawPath[], clock: string): ToolFolderStamp {
  writePrivateFile(clock, '');
  const inodes = Object.fromEntries(folders.map((path) => [path, lstatSync(diskPath(root, path)).ino]));
  return { time: lstatSync(clock).ctimeMs, inodes };
}

/** The folder itself if it is new, and otherwise those of its entries in which anything was made or changed. */
export function changedIn(root: string, folder: RawPath, stamp: ToolFolderStamp | undefined): RawPath[] {
  const entriesOf = (path: RawPath): RawPath[] =>
    readdirSync(diskPath(root, path), 'latin1').map((name) => `${path}/${name}`);
  const hasChanged = (path: RawPath): boolean => {
    const stats = lstatSync(diskPath(root, path));
    return stats.ctimeMs >= stamp!.time || (stats.isDirectory() && entriesOf(path).some(hasChanged));
  };
  try {
    const isNew = stamp?.inodes[folder] !== lstatSync(diskPath(root, folder)).ino;
    return isNew ? [folder] : entriesOf(folder).filter(hasChanged);
  } catch {
    // What cannot be read is kept.
    return [folder];
  }
}
