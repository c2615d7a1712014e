import { lstatSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';
import type { RawPath } from '../contract/git.ts';
import { CACHE_FOLDERS } from '../git/inventory.ts';
import { diskPath } from '../git/paths.ts';
import { writePrivateFile } from '../support/files.ts';

// The inventory does not enter dependency, cache and build folders, which may hold a million files. What a person or an
// agent has put there is told from set-up's own by its ctime, which no program can set.

/** A package manager rewrites its record at each install. */
const INSTALL_RECORDS = new Set(['.package-lock.json', '.modules.yaml', '.yarn-state.yml', '.yarn-integrity']);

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
  const hasChanged = (path: RawPath): boolean => {
    const stats = lstatSync(diskPath(root, path));
    return stats.ctimeMs >= stamp!.time || (stats.isDirectory() && entriesOf(root, path).some(hasChanged));
  };
  try {
    return isNew(root, folder, stamp) ? [folder] : entriesOf(root, folder).filter(hasChanged);
  } catch {
    // What cannot be read is kept.
    return [folder];
  }
}

/** False if all that has changed there comes from an install or is a cache, as after most runs of an agent. */
export function mayHoldHandiwork(root: string, folder: RawPath, stamp: ToolFolderStamp | undefined): boolean {
  try {
    const since = isNew(root, folder, stamp) ? 0 : stamp!.time;
    const hasChangedFile = (path: RawPath): boolean => {
      const stats = lstatSync(diskPath(root, path));
      if (!stats.isDirectory()) return stats.ctimeMs >= since;
      return !CACHE_FOLDERS.has(basename(path)) && entriesOf(root, path).some(hasChangedFile);
    };
    const records = entriesOf(root, folder).filter((path) => INSTALL_RECORDS.has(basename(path)));
    return !records.some(hasChangedFile) && hasChangedFile(folder);
  } catch {
    return true;
  }
}

function isNew(root: string, folder: RawPath, stamp: ToolFolderStamp | undefined): boolean {
  return stamp?.inodes[folder] !== lstatSync(diskPath(root, folder)).ino;
}

function entriesOf(root: string, folder: RawPath): RawPath[] {
  return readdirSync(diskPath(root, folder), 'latin1').map((name) => `${folder}/${name}`);
}
