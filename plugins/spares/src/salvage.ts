import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RawPath } from '@repoyoke/core';
import { diskPath, parentsOf } from '@repoyoke/core/helpers';
import { makeTimedFolder } from '@repoyoke/shelf';
import { isLaterSecond, sealedConditionOf } from './seal.ts';
import type { Seal, SealedFolder } from './seal.ts';
import { stampFolder, type FolderCondition } from './folder-stamps.ts';

export interface Move {
  from: string;
  to: string;
  /** Gets the folders that are cut out of intact ones. */
  waste: string;
  isWanted?(path: RawPath): boolean;
}

/**
 * Moves the intact folders of a sealed tree to the same places in an empty one, and gives all the folders
 * that are there afterwards. Nothing is cleaned or mended: a folder that was touched in any way stays behind with its
 * files, as the top one always does, and git writes them again.
 */
export function salvage(seal: Seal, { from, to, waste, isWanted = () => true }: Move): SealedFolder[] {
  // Once its second is over, any further change to a file shows in git's own comparison.
  const haveAged = isLaterSecond(makeTimedFolder(join(waste, 'now')), seal.sealedAt);
  const conditions = new Map<RawPath, FolderCondition>([['.', 'changed']]);
  for (const folder of seal.folders) {
    const found =
      conditions.get(dirname(folder.path)) === 'gone' ? 'gone' : sealedConditionOf(from, folder, seal.sealedAt);
    conditions.set(folder.path, found === 'intact' && !isWanted(folder.path) ? 'changed' : found);
  }
  const paths = seal.folders.map(({ path }) => path);
  const isIntact = (path: RawPath): boolean => conditions.get(path) === 'intact';

  // Cut the tree wherever an intact folder meets one that is not, from the leaves up, then join the intact pieces.
  const cuts = paths.filter((path) => isIntact(path) !== isIntact(dirname(path)));
  const pieces = cuts.map((path, number) => ({ path, location: join(waste, `piece-${number}`) }));
  for (const { path, location } of pieces.toReversed()) renameSync(diskPath(from, path), location);
  const movedOrMade = new Set<RawPath>();
  for (const { path, location } of pieces.filter((piece) => isIntact(piece.path))) {
    mkdirSync(diskPath(to, dirname(path)), { recursive: true });
    renameSync(location, diskPath(to, path));
    for (const folder of [path, ...parentsOf(path)]) movedOrMade.add(folder);
  }
  const lostAFolder = new Set(cuts.map(dirname));
  return seal.folders
    .filter(({ path }) => isIntact(path) || movedOrMade.has(path))
    .map((folder) =>
      movedOrMade.has(folder.path) || lostAFolder.has(folder.path)
        ? { ...folder, ...stampFolder(to, folder.path) }
        : folder,
    )
    .map((folder) => (haveAged && folder.young ? { ...folder, young: false } : folder));
}
