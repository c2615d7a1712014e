import { statSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { RawPath, Task, TaskRepo } from '@repoyoke/core';
import { diskPath, isInside, lstatIfPresent, realPath, SYMLINK_MODE } from '@repoyoke/core/helpers';

function staysInside(link: string, repo: TaskRepo): boolean {
  try {
    // A link to a folder could lead on to another link.
    return statSync(link).isFile() && isInside(realPath(link), repo.path);
  } catch {
    return false;
  }
}

async function waysOutOf(repo: TaskRepo): Promise<string[]> {
  const { tracked, untracked, disposable } = await repo.inventory();
  const onDisk = (path: RawPath): string => diskPath(repo.path, path).toString();
  const links = [
    ...tracked.withMode(SYMLINK_MODE).map(onDisk),
    ...untracked.map(onDisk).filter((path) => lstatIfPresent(path)?.isSymbolicLink()),
  ];
  // Dependency folders are full of links, and are not searched.
  return [...links.filter((link) => !staysInside(link, repo)), ...disposable.map(onDisk)];
}

/**
 * opencode checks a path as it is spelled, so an edit through a symlink can land anywhere. These are the patterns of
 * such paths. With no shell, the agent cannot add a link.
 */
export async function pathsThroughLinks(task: Task): Promise<string[]> {
  const ways = (await Promise.all(task.repos.map(waysOutOf))).flat();
  return ways.map((path) => relative(task.project.path, path)).flatMap((path) => [path, join(path, '*')]);
}
