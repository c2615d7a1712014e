import { join } from 'node:path';
import type { RepoConfig } from '../../contract/config.ts';
import { RepoyokeError } from '../../errors.ts';
import { branchRef } from '../../git/refs.ts';
import { isOn, trustIn } from '../../git/settings.ts';
import { listCheckouts, registrationOf, withWorktreeList } from '../../git/worktrees.ts';
import { withRepoDefaults, type RepoRecord } from '../../store/record.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { listFolder, lstatIfPresent } from '../../support/files.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { placeOf } from '../../worktree/layout.ts';
import { checkWorkable, inspectRepo, type InspectedRepo } from '../../worktree/source-repo.ts';
import { BRANCH_PREFIX } from '../../worktree/worktree.ts';

/** Checks that every one of these repos can get a worktree, and says what each would be. It changes nothing. */
export async function planRepos(task: OpenTask, configs: RepoConfig[]): Promise<RepoRecord[]> {
  const planned = await mapConcurrently(configs, async (config): Promise<RepoRecord> => {
    const repo = await inspectRepo(task.runtime, config);

    const gitConfig = await checkWorkable(task.runtime, repo);
    const path = task.record.flat ? task.folder : join(task.folder, placeOf(task.runtime.config, repo.name));
    refuseTakenFolder(task, repo, path);
    await refuseTakenBranch(repo, BRANCH_PREFIX + task.id);
    const start = task.startFrom?.get(repo.name) ?? { commit: repo.tip, tree: repo.tree };
    return withRepoDefaults({
      name: repo.name,
      path,
      source: repo.source,
      bare: repo.bare,
      common_dir: repo.commonDir,
      git_dir: null,
      stage: 'planned',
      integration_branch: repo.integrationBranch,
      integration: config.integration,
      setup: config.setup,
      validate: config.validate,
      base: start.commit,
      base_for: start.commit,
      set_up_for: start.commit,
      pinned_settings: {
        'core.fileMode': String(isOn(gitConfig, 'core.filemode', true)),
        'core.symlinks': String(isOn(gitConfig, 'core.symlinks', true)),
      },
      trust: trustIn(gitConfig),
      tree: start.tree,
    });
  });
  refuseSameRepoTwice([...task.record.repos, ...planned]);
  return planned;
}

/** Git keeps branches like files: `exec` or `exec/T-1/x` is as much in the way of `exec/T-1` as itself. */
async function refuseTakenBranch(repo: InspectedRepo, branch: string): Promise<void> {
  const { name, source, branches } = repo;
  const wanted = branchRef(branch);
  const taken = [...branches.keys()].find((ref) => `${ref}/`.startsWith(`${wanted}/`) || wanted.startsWith(`${ref}/`));
  if (!taken) return;
  const other = taken.slice(branchRef('').length);
  const problem = other === branch ? 'already exists' : `is in the way of ${branch}`;
  const shared = { ...repo, sourceGit: repo.git };
  const checkout = (await withWorktreeList(shared, () => listCheckouts(shared))).find(({ ref }) => ref === taken);
  const where = checkout ? `, and is checked out in ${checkout.path}` : '';
  throw new RepoyokeError('refused', `${name}: the branch ${other} ${problem}${where}. Nothing was changed.`, {
    reason: 'branch-exists',
    hints: [
      `Choose another task id, or rename the branch: git -C ${source} branch -m ${other} <name>`,
      ...(checkout ? [] : ['If it is merged, repoyoke prune deletes it.']),
    ],
  });
}

function refuseTakenFolder(task: OpenTask, { name, commonDir }: InspectedRepo, path: string): void {
  if (!lstatIfPresent(path) && registrationOf(commonDir, path)) {
    throw new RepoyokeError(
      'refused',
      `${name}: git still lists a worktree at ${path}, which is gone. Nothing was changed.`,
      {
        hints: ['If it is on a disk that is away, bring that back. Otherwise:', 'repoyoke prune --lost'],
      },
    );
  }
  const notAFolder = [task.folder, path].some((folder) => lstatIfPresent(folder)?.isDirectory() === false);
  if (!notAFolder && listFolder(path).length === 0 && !registrationOf(commonDir, path)) return;
  throw new RepoyokeError('refused', `${name}: ${path} is in use, and not by this task. Nothing was changed.`, {
    hints: ['Move it away, or choose another task id.'],
  });
}

function refuseSameRepoTwice(repos: RepoRecord[]): void {
  for (const repo of repos) {
    const first = repos.find(({ common_dir }) => common_dir === repo.common_dir)!;
    if (first === repo) continue;
    throw new RepoyokeError('config', `${first.name} and ${repo.name} are the same git repository.`, {
      hints: ['List each repository once. The project repo is part of every task already.'],
    });
  }
}
