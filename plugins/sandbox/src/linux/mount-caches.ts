import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '@repoyoke/core';
import { cachesOf } from '../files/caches.ts';
import type { Shelves } from '../files/shelves.ts';
import { entriesOf, liesIn, statOf } from '../files/view.ts';
import type { View } from '../files/view.ts';

/** A cache whose changes are lost with the sandbox, and the folder that is to keep them. */
export interface CacheToKeep {
  path: string;
  keepIn: string;
}

const holdsSomething = (folder: string): boolean => entriesOf(folder).length > 0;

/** Puts the project's caches where tools look for the user's. Resolves with those that lie over others. */
export async function mountCaches(
  view: View,
  env: Environment,
  [own, ...below]: Shelves,
  layerable: (folders: string[]) => Promise<string[]>,
): Promise<CacheToKeep[]> {
  const caches = cachesOf(env).flatMap(({ name, holds, path: named }) => {
    const path = view.reach(named);
    // What the user has granted stays the user's own.
    if (!path || view.entries.has(path) || view.isWritable(path) || (view.shows(path) && !statOf(path))) return [];
    const warm = [...below.map((shelf) => join(shelf, name)), ...(holds === 'anything' ? [] : [path])];
    return [{ name, holds, path, warm: warm.filter(holdsSomething) }];
  });
  const usable = await layerable(caches.flatMap(({ warm }) => warm));
  const general = caches.filter(({ holds }) => holds === 'anything').map(({ path }) => path);

  return caches.flatMap(({ name, holds, path, warm }) => {
    const layers = warm.filter((folder) => usable.includes(folder));
    if (holds === 'programs' && layers.length < warm.length) {
      view.entries.set(path, { kind: 'read', from: warm[0] });
      return [];
    }
    // Each mount takes time, and the one around this cache already holds the project's part of it.
    if (holds === 'packages' && liesIn(path, general) && !layers.includes(path)) return [];
    const keepIn = join(own, name);
    mkdirSync(keepIn, { recursive: true });
    view.entries.set(
      path,
      layers.length > 0 ? { kind: 'layers', from: [keepIn, ...layers] } : { kind: 'write', from: keepIn },
    );
    return layers.length > 0 ? [{ path, keepIn }] : [];
  });
}
