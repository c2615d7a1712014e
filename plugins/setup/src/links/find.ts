import { basename, dirname, join, relative, resolve } from 'node:path';
import type { Checkout, Link, Site, Task, TaskRepo } from '@repoyoke/core';
import { isInside, printableLine, realPath } from '@repoyoke/core/helpers';
import { readInside } from '@repoyoke/ecosystems';
import { existsInside, trackedNamed } from '../files.ts';
import type { PathNeed } from './ecosystem.ts';
import { checkoutNamed, isLocked, isMetByBase, survey } from './edges.ts';

/** Manifests of which only the dependencies by path are read. */
const OTHER_PATHS: [manifest: string, pattern: RegExp][] = [
  ['Cargo.toml', /^[^#\n]*\bpath\s*=\s*"(\.\.\/[^"]+)"/gm],
  ['Gemfile', /^[^#\n]*\bpath(?::|\s*=>)?\s*["'](\.\.\/[^"']+)["']/gm],
  ['go.work', /^(?:use)?\s+(\.\.\/\S+)/gm],
];

/** The packages that a site's repos provide to each other. In a task, it names each path that leads astray. */
export async function findLinks(task: Task, site: Site): Promise<Link[]> {
  const { edges, paths } = await survey(site.checkouts);
  for (const checkout of site.checkouts) for (const need of await otherPaths(checkout)) paths.push([checkout, need]);

  const links = new Map<string, Link>();
  const inGoWork = new Set<string>();
  function add(link: Link): void {
    const key = JSON.stringify([link.consumer, link.library, link.package, link.byPath]);
    links.set(key, { ...links.get(key), ...link });
  }
  for (const [consumer, need] of paths) {
    const library = followPath(task, site, consumer, need);
    if (library) add({ consumer: consumer.name, library, package: need.package, byPath: true });
    if (library && need.manifest === 'go.work') inGoWork.add(`${consumer.name} ${library}`);
  }
  for (const edge of edges) {
    if (inGoWork.has(`${edge.consumer.name} ${edge.library.name}`) && edge.need.ecosystem === 'go') continue;
    const unreleased = !isLocked(edge) && !(await isMetByBase(task, edge));
    const { consumer, library, need } = edge;
    add({
      consumer: consumer.name,
      library: library.name,
      package: need.package,
      byPath: false,
      ...(unreleased && { unreleased }),
    });
  }
  return [...links.values()];
}

/** The other repo that the path leads to, here as between the user's checkouts. */
function followPath(
  task: Task,
  site: Site,
  consumer: Checkout,
  { manifest, package: name, path }: PathNeed,
): string | undefined {
  const repo = task.repos.find((candidate) => candidate.name === consumer.name)!;
  const here = realPath(resolve(consumer.path, dirname(manifest), path));
  const there = realPath(resolve(repo.source, dirname(manifest), path));
  // A bare repository has no checkout to compare with.
  const meant = repo.bare ? undefined : innermost(task.repos, ({ source }) => source, there);
  const reached = innermost(site.checkouts, (checkout) => checkout.path, here);
  const placeOf = (library: TaskRepo): string =>
    join(checkoutNamed(site, library.name).path, relative(library.source, there));
  if (reached && (!meant || placeOf(meant) === here)) return reached === consumer ? undefined : reached.name;

  const problem = meant ? `does not lead to this task's ${meant.name}` : 'leads to no repo of this task';
  if (!site.isRoom) task.warn(printableLine(`${repo.label(manifest)} takes ${name} from ${path}, which ${problem}.`));
  return undefined;
}

function innermost<Item>(items: readonly Item[], folderOf: (item: Item) => string, path: string): Item | undefined {
  return items
    .filter((item) => isInside(path, folderOf(item)))
    .toSorted((a, b) => folderOf(b).length - folderOf(a).length)[0];
}

async function otherPaths(checkout: Checkout): Promise<PathNeed[]> {
  const found: PathNeed[] = [];
  for (const [name, pattern] of OTHER_PATHS.filter(([manifest]) => existsInside(checkout.path, manifest)))
    for (const manifest of await trackedNamed(checkout, name))
      for (const [, path] of (readInside(checkout.path, manifest) ?? '').matchAll(pattern))
        found.push({ manifest, package: basename(path!), path: path! });
  return found;
}
