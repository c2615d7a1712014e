import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { diskPath } from '@repoyoke/core';
import type { RawPath } from '@repoyoke/core';
import { conditionOf } from './seal.ts';
import type { Condition, Seal } from './seal.ts';

export interface Move {
  from: string;
  to: string;
  /** Gets the folders that are cut out of intact ones. */
  waste: string;
  isWanted?(path: RawPath): boolean;
}

/**
 * Moves the intact folders of a sealed tree to the same places in an empty one, and gives the paths of all folders
 * that are there afterwards. Nothing is cleaned or mended: a folder that was touched in any way stays behind with its
 * files, as the top one always does, and git writes them again.
 */
export function salvage(seal: Seal, { from, to, waste, isWanted = () => true }: Move): RawPath[] {
  const conditions = new Map<RawPath, Condition>([['.', 'changed']]);
  for (const folder of seal.folders) {
    const found = conditions.get(dirname(folder.path)) === 'gone' ? 'gone' : conditionOf(from, folder, seal.sealedAt);
    conditions.set(folder.path, found === 'intact' && !isWanted(folder.path) ? 'changed' : found);
  }
  const paths = seal.folders.map(({ path }) => path);
  const isIntact = (path: RawPath): boolean => conditions.get(path) === 'intact';

  // Cut the tree wherever an intact folder meets one that is not, from the leaves up, then join the intact pieces.
  const cuts = paths.filter((path) => isIntact(path) !== isIntact(dirname(path)));
  const pieces = cuts.map((path, number) => ({ path, location: join(waste, `piece-${number}`) }));
  for (const { path, location } of pieces.toReversed()) renameSync(diskPath(from, path), location);
  const present = new Set(paths.filter(isIntact));
  for (const { path, location } of pieces.filter((piece) => isIntact(piece.path))) {
    mkdirSync(diskPath(to, dirname(path)), { recursive: true });
    renameSync(location, diskPath(to, path));
    for (let parent = dirname(path); parent !== '.'; parent = dirname(parent)) present.add(parent);
  }
  return paths.filter((path) => present.has(path));
}
