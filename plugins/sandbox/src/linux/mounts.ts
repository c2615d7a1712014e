import { rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { foldersAbove } from '@repoyoke/provider-kit';
import { liesIn, statOf } from '../files/view.ts';
import type { Entry, View } from '../files/view.ts';
import { layerArgs } from './layers.ts';

/** Bubblewrap's arguments for a view. A later mount covers an earlier one, so the outer folders come first. */
export function mountArgs(view: View): string[] {
  // A mount point for what is missing would have to be made among the user's own files.
  for (const path of view.entries.keys()) if (view.shows(dirname(path)) && !statOf(path)) view.entries.delete(path);
  for (const path of [...view.entries.keys(), ...view.links.keys()]) prepareWayTo(view, path);
  const entries = [...view.entries].sort(([one], [other]) => one.length - other.length);
  const links = [...view.links].filter(([path]) => isMissing(view, path));
  const closed = entries.filter(([path, { kind }]) => kind === 'hidden' && !isFile(path)).map(([path]) => path);
  return [
    ...entries.flatMap(([path, entry]) => argsFor(path, entry)),
    ...links.flatMap(([path, target]) => ['--symlink', target, path]),
    ...[...closed, '/'].flatMap((path) => ['--remount-ro', path]),
  ];
}

function argsFor(path: string, entry: Entry): string[] {
  if (entry.kind === 'layers') return layerArgs(entry.from, path);
  if (entry.kind === 'device') return ['--dev-bind-try', path, path];
  if (entry.kind === 'read') return ['--ro-bind-try', entry.from ?? path, path];
  if (entry.kind === 'write') return ['--bind-try', entry.from ?? path, path];
  return isFile(path) ? ['--ro-bind', '/dev/null', path] : ['--tmpfs', path];
}

function isFile(path: string): boolean {
  return statOf(path)?.isDirectory() === false;
}

/** A link has to be made only where the command does not find it already. */
function isMissing(view: View, link: string): boolean {
  if (liesIn(link, ['/dev', '/proc']) || view.entries.has(link) || view.shows(link)) return false;
  const around = view.around(link);
  return !around || !sourcesOf(around.entry).some((from) => statOf(join(from, relative(around.path, link))));
}

function sourcesOf(entry: Entry): string[] {
  return 'from' in entry ? [entry.from ?? []].flat() : [];
}

function prepareWayTo(view: View, path: string): void {
  const around = view.around(path);
  if (!around || around.entry.kind === 'read') return;
  const copies = sourcesOf(around.entry).filter((from) => from !== around.path);
  const between = foldersAbove(path).filter((folder) => folder.length > around.path.length);
  // A folder on the way to a closed one could be renamed, and another put in its place, unless it is a mount.
  if (around.entry.kind === 'write' && copies.length === 0)
    for (const folder of between) view.entries.set(folder, around.entry);
  // Bubblewrap would follow a link that an earlier command left in a cache.
  for (const copy of copies)
    for (const step of [...between.toReversed(), path]) {
      const inCache = join(copy, relative(around.path, step));
      if (statOf(inCache)?.isSymbolicLink()) rmSync(inCache);
    }
}
