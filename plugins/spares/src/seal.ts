import { lstatSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diskPath } from '@repoyoke/core';
import type { RawPath } from '@repoyoke/core';

/**
 * The proof of what a checkout held before anything ran in it. Git's index vouches for the files, and the seal for the
 * folders: one that keeps its inode and ctime has the same entries, mode and attributes.
 */
export interface Seal {
  key: string;
  /** By the file system's clock: later than all that git wrote, and no later than any change since. */
  sealedAt: number;
  /** Parents come before their children. */
  folders: SealedFolder[];
}

export interface SealedFolder {
  path: RawPath;
  ino: number;
  ctimeMs: number;
  /** It may hold a file from the second of `sealedAt`. Git compares whole seconds, so it could miss a change there. */
  young: boolean;
}

/** `changed` is still the same folder, so that those inside it can be judged. */
export type Condition = 'intact' | 'changed' | 'gone';

export function sealFolders(
  root: string,
  paths: RawPath[],
  isYoung: (path: RawPath, ctimeMs: number) => boolean,
): SealedFolder[] {
  return paths.map((path) => {
    const { ino, ctimeMs } = lstatSync(diskPath(root, path));
    return { path, ino, ctimeMs, young: isYoung(path, ctimeMs) };
  });
}

export function conditionOf(root: string, folder: SealedFolder, sealedAt: number): Condition {
  const location = diskPath(root, folder.path);
  const stats = lstatSync(location, { throwIfNoEntry: false });
  if (!stats?.isDirectory() || stats.ino !== folder.ino) return 'gone';
  if (stats.ctimeMs !== folder.ctimeMs) return 'changed';
  if (!folder.young) return 'intact';
  const changedFile = readdirSync(location, { withFileTypes: true, encoding: 'latin1' }).some(
    (entry) => !entry.isDirectory() && lstatSync(diskPath(root, `${folder.path}/${entry.name}`)).ctimeMs >= sealedAt,
  );
  return changedFile ? 'changed' : 'intact';
}

export function writeSeal(folder: string, seal: Seal): void {
  writeFileSync(join(folder, 'seal.json'), JSON.stringify(seal));
}

export function readSeal(folder: string): Seal {
  return JSON.parse(readFileSync(join(folder, 'seal.json'), 'utf8')) as Seal;
}
