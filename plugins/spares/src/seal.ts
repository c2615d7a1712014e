import { lstatSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diskPath } from '@repoyoke/core/helpers';
import { drawLineInTime } from '@repoyoke/shelf';
import { conditionOf, type FolderCondition, type FolderStamp } from './folder-stamps.ts';

/**
 * The proof of what a checkout held before anything ran in it. Git's index vouches for the files, and the stamps for
 * the folders.
 */
export interface Seal {
  key: string;
  /** By the file system's clock: later than all that git wrote, and no later than any change since. */
  sealedAt: number;
  /** Parents come before their children. */
  folders: SealedFolder[];
}

export interface SealedFolder extends FolderStamp {
  /** It may hold a file from the second of `sealedAt`. Git compares whole seconds, so it could miss a change there. */
  young: boolean;
}

/** Seals a checkout that has just ended, and makes the new folder `record` to hold the seal. */
export async function sealCheckout(
  key: string,
  stamps: FolderStamp[],
  isYoung: (folder: FolderStamp) => boolean,
  record: string,
): Promise<Seal> {
  const folders = stamps.map((stamp) => ({ ...stamp, young: isYoung(stamp) }));
  return { key, sealedAt: await drawLineInTime(record), folders };
}

export function isLaterSecond(time: number, than: number): boolean {
  return Math.floor(time / 1000) > Math.floor(than / 1000);
}

export function sealedConditionOf(root: string, folder: SealedFolder, sealedAt: number): FolderCondition {
  const condition = conditionOf(root, folder);
  if (condition !== 'intact' || !folder.young) return condition;
  const changedFile = readdirSync(diskPath(root, folder.path), { withFileTypes: true, encoding: 'latin1' }).some(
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
