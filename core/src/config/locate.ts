import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { Environment } from '../contract/agent.ts';
import type { Config } from '../contract/config.ts';
import { RepoyokeError } from '../errors.ts';
import type { TaskRecord } from '../store/record.ts';
import { Store, type BaseRecord } from '../store/store.ts';
import { foldersUpFrom, ifPresent, isInside, realPath } from '../support/files.ts';

export interface EnclosingTask {
  id: string;
  store: Store;
  owner: BaseRecord;
}

/** The outermost match wins: an agent can imitate a worktree base inside its worktree, but not around it. */
export function enclosingTask(path: string): EnclosingTask | undefined {
  for (const folder of foldersUpFrom(path).reverse().slice(1)) {
    const store = new Store(dirname(folder));
    const id = basename(folder);
    const owner = existsSync(store.recordFile(id)) ? store.readOwner() : undefined;
    if (owner) return { id, store, owner };
  }
  return undefined;
}

/** The same place in the user's checkout, for a path in a task's worktree. Other paths stay as they are. */
export function inUserCheckout(path: string): string {
  const real = join(realPath(dirname(path)), basename(path));
  const task = enclosingTask(path) ?? enclosingTask(real);
  if (!task) return path;
  const repos: TaskRecord['repos'] = task.store.read(task.id)?.repos ?? [];
  for (const spelling of [path, real]) {
    const repo = repos.find((candidate) => isInside(spelling, candidate.path));
    if (repo) return join(repo.source, relative(repo.path, spelling));
  }
  throw new RepoyokeError('usage', `${path} lies in the folder of task ${task.id}, where an agent can write.`, {
    hints: ['Keep config and plugins in your own checkout.'],
  });
}

export function repositoryAround(folder: string): string {
  const top = foldersUpFrom(folder).find((candidate) => existsSync(join(candidate, '.git')));
  if (top) return top;
  throw new RepoyokeError('usage', `${folder} is not inside a git checkout.`, {
    reason: 'no-repository',
    hints: ["Change to your project's checkout, or start one with git init and a first commit."],
  });
}

/** A path as people type it: relative to `from`, or starting with `~`. */
export function userPath(path: string, from: string, env: Environment): string {
  return resolve(
    from,
    path.replace(/^~(?=\/|$)/, () => env.HOME ?? '~'),
  );
}

export function workingFolder(cwd = '.'): string {
  const folder = ifPresent(() => realpathSync.native(cwd));
  if (folder) return folder;
  const message =
    cwd === '.' ? 'The working directory no longer exists, as after its task was removed.' : `${cwd} does not exist.`;
  throw new RepoyokeError('usage', message, {
    hints: ["Change to your project's checkout."],
  });
}

/** Where relative paths in the config start. It is in the user's checkout. */
export function configFolder(config: Config): string {
  return config.folder;
}
