import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Checkout, Task } from '@repoyoke/core';
import { readInside } from '@repoyoke/ecosystems';
import { writeInside } from '../files.ts';
import type { Job } from '../job.ts';
import type { Edge } from './edges.ts';
import { goModules, type GoModule } from './go.ts';

// Go takes modules from other folders where a go.work file says so, in the module's folder or above it.

/** The first version of Go with workspaces. */
const OLDEST = '1.18';
const FILES = ['go.work', 'go.work.sum'];

export async function linkGoModules(job: Job, all: Edge[]): Promise<void> {
  const edges = all.filter(({ need }) => need.ecosystem === 'go');
  if (edges.length > 0) await (job.room ? linkEachModule(job, edges) : linkWholeTask(job, edges));
}

/** In a room each module gets a file of its own, and so builds as it does alone. */
async function linkEachModule({ root, checkout }: Job, edges: Edge[]): Promise<void> {
  const shared = readInside(root, 'go.work');
  if (shared !== undefined) return writeInside(root, 'go.work', [shared, ...replacements(edges), ''].join('\n'));
  // A hook may stage all that it finds.
  writeInside(root, '.git/info/exclude', `${readInside(root, '.git/info/exclude') ?? ''}\n${FILES.join('\n')}\n`);
  const libraries = (await Promise.all(edges.map(({ library }) => goModules(library)))).flat();
  for (const module of await goModules(checkout)) {
    const own = edges.filter(({ need }) => need.folder === module.folder);
    const lines = [versionLine([module, ...libraries]), 'use .', ...replacements(own), ''];
    writeInside(root, join(module.folder, 'go.work'), lines.join('\n'));
  }
}

/** In a worktree a file would count as work, so one lies in the task's folder. It must list every module below it. */
async function linkWholeTask({ site }: Job, edges: Edge[]): Promise<void> {
  const modulesOf = async (checkout: Checkout): Promise<[string | undefined, GoModule][]> =>
    (await goModules(checkout)).map((module) => [
      module.directives('module')[0]?.[0],
      { ...module, folder: join(checkout.path, module.folder) },
    ]);
  const modules = [...new Map((await Promise.all(site.checkouts.map(modulesOf))).flat()).values()];
  const earlier = (readInside(site.folder, 'go.work') ?? '').split('\n').filter((line) => line.startsWith('replace '));
  const uses = modules.map(({ folder }) => `use ${JSON.stringify(folder)}`);
  writeInside(
    site.folder,
    'go.work',
    [versionLine(modules), ...uses, ...new Set([...earlier, ...replacements(edges)]), ''].join('\n'),
  );
}

export function unlinkGoModules(task: Task): void {
  if (task.repos.length > 1) for (const name of FILES) rmSync(join(task.folder, name), { force: true });
}

/** Without them Go would still fetch the required version, which may not exist yet. */
function replacements(edges: Edge[]): string[] {
  const lines = edges.map(
    ({ need, library, offer }) =>
      `replace ${need.package} ${need.range} => ${JSON.stringify(join(library.path, offer.folder))}`,
  );
  return [...new Set(lines)];
}

function versionLine(modules: GoModule[]): string {
  const versions = [OLDEST, ...modules.flatMap(({ directives }) => directives('go').flat())];
  return `go ${versions.toSorted((a, b) => a.localeCompare(b, 'en', { numeric: true })).at(-1)}`;
}
