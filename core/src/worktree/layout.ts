import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Config } from '../contract/config.ts';
import { isReachable, rawPathOf } from '../git/paths.ts';
import { foldersUpFrom, isInside, lstatIfPresent, removeIfEmpty } from '../support/files.ts';

// Makes a relative path from one declared repo to another lead, in a task or a room, where it does between the user's
// checkouts. Each repo's folder has the repo's name and its checkout's depth, and links supply the other names.

interface Placed {
  name: string;
  path: string;
  source: string;
  bare: boolean;
}

/** Where a repo lies in a task's folder. It is just its name unless the checkouts lie at different depths. */
export function placeOf(config: Config, name: string): string {
  const all = [config.project, ...config.repos];
  const checkouts = all.filter(({ source }) => existsSync(join(source, '.git')));
  const outermost = checkouts.filter(
    ({ source }) => !checkouts.some((other) => other.source !== source && isInside(source, other.source)),
  );
  const top = foldersUpFrom(dirname(config.project.source)).find((folder) =>
    outermost.every(({ source }) => isInside(dirname(source), folder)),
  )!;
  const ways = new Map(outermost.map((repo) => [repo.name, relative(top, dirname(repo.source))]));
  const namesClash = [...ways.values()].some((way) => all.some((repo) => repo.name === way.split('/')[0]));
  return top === '/' || namesClash ? name : join(ways.get(name) ?? '', name);
}

/** The links that `folder` needs, each with the repo's folder that it leads to. */
export function layoutLinks(folder: string, repos: readonly Placed[]): Map<string, string> {
  const checkouts = repos.filter(({ bare }) => !bare);
  const wanted = [
    ...repos.map((to) => ({ from: undefined, to, place: join(folder, to.name) })),
    ...checkouts.flatMap((from) =>
      checkouts.map((to) => ({ from, to, place: join(from.path, relative(from.source, to.source)) })),
    ),
  ];
  const links = new Map<string, string>();
  const taken = new Set(repos.map(({ path }) => path));
  for (const { from, to, place } of wanted.sort((a, b) => a.place.length - b.place.length)) {
    if (taken.has(place) || !isInside(place, folder) || to.path === folder) continue;
    const liesInAnother = foldersUpFrom(place).some((above) => taken.has(above) && above !== from?.path);
    if (liesInAnother || repos.some(({ path }) => isInside(path, place))) continue;
    links.set(place, to.path);
    taken.add(place);
  }
  return links;
}

/** Whatever already stands in a link's place stays. */
export function makeLayoutLinks(folder: string, repos: readonly Placed[]): void {
  for (const [place, target] of layoutLinks(folder, repos)) {
    if (lstatIfPresent(place) || !isReachable(folder, rawPathOf(relative(folder, place)))) continue;
    mkdirSync(dirname(place), { recursive: true });
    symlinkSync(relative(dirname(place), target), place);
  }
}

/** Takes away the links, and the folders that only led to them or to the repos, which must be gone. */
export function removeLayout(folder: string, repos: readonly Placed[]): void {
  const links = [...layoutLinks(folder, repos).keys()].filter((place) =>
    isReachable(folder, rawPathOf(relative(folder, place))),
  );
  for (const place of links) if (lstatIfPresent(place)?.isSymbolicLink()) rmSync(place);
  for (const path of [...links, ...repos.map((repo) => repo.path)])
    for (const above of foldersUpFrom(dirname(path))) if (isInside(above, folder)) removeIfEmpty(above);
  removeIfEmpty(folder);
}
