import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Git, RawPath } from '../contract/git.ts';
import { readReflog } from '../git/git-folders.ts';
import { diskPath, displayPath } from '../git/paths.ts';
import { dirtyFilesOfSubmodule } from '../git/submodules.ts';
import type { Runtime } from '../runtime.ts';
import { listFolder, lstatIfPresent } from '../support/files.ts';
import type { Worktree } from './worktree.ts';

/** A worktree's submodules keep their repositories in its git folder, which goes with it. */
export async function submodulesWithOwnCommits(repo: Worktree, name = ''): Promise<string[]> {
  const gitDir = join(repo.gitDir, 'modules', name);
  const isRepository = name !== '' && existsSync(join(gitDir, 'HEAD'));
  const below = isRepository ? ['modules'] : listFolder(gitDir);
  const nested = (await Promise.all(below.map((inner) => submodulesWithOwnCommits(repo, join(name, inner))))).flat();
  if (!isRepository) return nested;
  return (await hasOwnCommits(repo.sourceGit, gitDir)) ? [name, ...nested] : nested;
}

/** A tag may have come with the clone, so it vouches for a commit unless that was made here. */
async function hasOwnCommits(git: Git, gitDir: string): Promise<boolean> {
  // Its own work tree may be gone.
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir };
  const unpushed = (...others: string[]): Promise<string> =>
    git.text(['rev-list', '--all', '--not', '--remotes', ...others], { env });
  const commits = await unpushed();
  if (!commits) return false;
  const made = (await readReflog(git, gitDir, 'HEAD')).filter(({ message }) => !/^(clone|checkout):/.test(message));
  return made.some(({ commit }) => commits.includes(commit)) || (await unpushed('--tags')) !== '';
}

/** Initialised in the usual way, and with no change that its own git can see. */
export async function isCleanSubmodule(runtime: Runtime, repo: Worktree, folder: RawPath): Promise<boolean> {
  if (!lstatIfPresent(diskPath(repo.path, `${folder}/.git`))?.isFile()) return false;
  // Once out of reach, its relative pointer leads nowhere. It was clean just before, and the caller saves its files.
  if (repo.path !== repo.record.path) return true;
  return (await dirtyFilesOfSubmodule(runtime.git(join(repo.path, displayPath(folder))))).length === 0;
}
