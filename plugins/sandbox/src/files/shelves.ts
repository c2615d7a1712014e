import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { ConfineRequest, Site } from '@repoyoke/core';
import type { Context } from '../grants.ts';

/** The folders in which the project keeps its caches: the one that a command writes, then those that it only reads. */
export type Shelves = [own: string, ...below: string[]];

/** A room's site is new for each use. */
const visited = new WeakSet<Site>();

/**
 * Only the base's own code writes the `base` shelf, so every command may build on it. What a task's code writes is for
 * the project's worktrees alone or, in a clean room, for that one use.
 */
export function shelvesFor({ baseCode, site }: ConfineRequest, context: Context): Shelves {
  const shelf = (name: string): string => join(context.dataFolder, name);
  if (baseCode) return [shelf('base')];
  if (!site.isRoom) return [tasksShelf(context), shelf('base')];
  const own = shelf(`room-${createHash('sha256').update(site.folder).digest('hex').slice(0, 12)}`);
  if (!visited.has(site)) context.trash(own);
  visited.add(site);
  return [own, shelf('base')];
}

export function tasksShelf(context: Context): string {
  return join(context.dataFolder, 'tasks');
}
