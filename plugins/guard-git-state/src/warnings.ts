import { dirname, join, relative } from 'node:path';
import { displayPath } from '@repoyoke/core';
import type { CheckRequest, RepoRequest, Task } from '@repoyoke/core';
import { listFolder, listSome, lstatIfPresent, readReflog } from '@repoyoke/core/helpers';
import { memory } from './memory.ts';

const stashBefore = memory<string[]>('stash');

export async function captureStash(request: RepoRequest): Promise<void> {
  const { sourceGit, commonDir } = request.repo;
  const commits = (await readReflog(sourceGit, commonDir, 'refs/stash')).map(({ commit }) => commit);
  if (commits.length > 0 || stashBefore(request).read()) stashBefore(request).write(commits);
}

/** All worktrees share one stash, so `git stash pop` in the task takes the user's entry. */
export async function warnAboutStash(request: RepoRequest): Promise<void> {
  const { task, repo } = request;
  const before = stashBefore(request).read() ?? [];
  const entries = await readReflog(repo.sourceGit, repo.commonDir, 'refs/stash');
  for (const gone of before.filter((commit) => !entries.some((entry) => entry.commit === commit))) {
    task.warn(`A stash entry of ${repo.name} vanished during the run. To get it back: git stash store ${gone}`);
  }
  for (const { commit, message } of entries) {
    if (before.includes(commit) || !message.includes(`n ${repo.branch}: `)) continue;
    task.warn(
      `Work in ${repo.name} was stashed during the run and will not land. To see it: git stash show -p ${commit}`,
    );
  }
}

export function warnAboutStaged({ task, repo, stagedOnly }: CheckRequest): void {
  if (stagedOnly.length === 0) return;
  const files = listSome(stagedOnly.map((path) => repo.label(displayPath(path))));
  task.warn(`Staged content that is not on disk will not be committed: ${files}`);
}

/** By the Finder, and by set-up where it links Go modules. */
const MADE_BY_TOOLS = ['.DS_Store', 'go.work', 'go.work.sum'];

/** What lies beside the worktrees. A lone worktree has other tasks' folders beside it, so there only files count. */
export function warnAboutStrays(task: Task): void {
  const { checkouts, links } = task.site;
  const folder = task.project.path === task.folder ? dirname(task.folder) : task.folder;
  const worktrees = [...checkouts.map(({ path }) => path), ...links].map(
    (path) => relative(folder, path).split('/')[0],
  );
  const strays = listFolder(folder)
    .filter((name) => !worktrees.includes(name) && !MADE_BY_TOOLS.includes(name))
    .filter((name) => folder === task.folder || lstatIfPresent(join(folder, name))?.isDirectory() === false);
  if (strays.length > 0) task.warn(`In ${folder}, outside every repo, so it will not land: ${listSome(strays)}`);
}
