import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CountedChange } from '../contract/git.ts';
import { displayPath } from '../git/paths.ts';
import type { OpenTask } from '../task/open-task.ts';
import type { Worktree } from '../worktree/worktree.ts';
import { hooksPathIn, userHooksFolder, type RoomHooks } from './git-folder.ts';

export const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg'];

/** What a repo with these changes needs a room for, beside its validations. */
export async function roomNeeds(
  task: OpenTask,
  repo: Worktree,
  changes: readonly CountedChange[],
): Promise<Set<'hooks' | 'set-up'>> {
  const needs = new Set<'hooks' | 'set-up'>();
  await task.hooks.planRoom.promise({
    task: task.view,
    repo: repo.view,
    changes,
    needs: (what) => void needs.add(what),
  });
  if ((await installedHooks(task, repo)).length > 0) needs.add('hooks');
  return needs;
}

/** The commit hooks that the user has, in their hooks folder, in a tracked one or, with newer gits, in the config. */
export async function installedHooks(task: OpenTask, repo: Worktree): Promise<string[]> {
  const { env } = task.runtime;
  const config = await repo.gitConfig();
  const inTree = hooksPathIn(repo, config, env);
  const folders = [userHooksFolder(repo, config, env), ...(inTree ? [join(repo.path, inTree)] : [])];
  const configured = config.filter(({ key }) => /^hook\..*\.event$/.test(key)).map(({ value }) => value);
  return COMMIT_HOOKS.filter(
    (name) => configured.includes(name) || folders.some((folder) => existsSync(join(folder, name))),
  );
}

/** Whether a room is likely to be needed once the agent has finished. */
export async function expectsRoom(task: OpenTask): Promise<boolean> {
  const needs = await task.eachRepo(
    async (repo) => repo.validate.length > 0 || (await roomNeeds(task, repo, [])).size > 0,
  );
  return needs.includes(true);
}

/** The user's hooks stand in for tracked ones that the task has changed, until a person has accepted that. */
export async function hooksFor(task: OpenTask, repo: Worktree, tree: string): Promise<RoomHooks> {
  const { env } = task.runtime;
  const config = await repo.gitConfig();
  const folder = hooksPathIn(repo, config, env);
  const changed = (await repo.changesBetween(repo.base, tree))
    .map(({ rawPath }) => displayPath(rawPath))
    .filter((path) => path.startsWith(`${folder}/`));
  const isAccepted = (path: string): boolean =>
    task.record.decisions.some(({ action, finding }) => action === 'accept' && finding === repo.label(path));
  return { from: userHooksFolder(repo, config, env), path: changed.every(isAccepted) ? folder : '.git/hooks', changed };
}
