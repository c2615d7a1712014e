import { join } from 'node:path';
import type { RepoConfig } from '../../contract/config.ts';
import { RepoyokeError } from '../../errors.ts';
import { branchRef, readRef } from '../../git/refs.ts';
import { isOn, trustIn } from '../../git/settings.ts';
import { registrationOf } from '../../git/worktrees.ts';
import { withRepoDefaults, type RepoRecord } from '../../store/record.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { listFolder, lstatIfPresent } from '../../support/files.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { placeOf } from '../../worktree/layout.ts';
import { checkWorkable, inspectRepos, type InspectedRepo } from '../../worktree/source-repo.ts';
import { followsUpstream } from '../../worktree/upstream.ts';
import { chooseBranch } from './choose-branch.ts';
import { bringForward, currentBase, resolveFrom } from './starting-point.ts';

/** Checks that every one of these repos can get a worktree, and says what each would be. No branch moves before all have passed. */
export async function planRepos(task: OpenTask, configs: RepoConfig[]): Promise<RepoRecord[]> {
  const { onto, from } = task.record.start;
  const repos = await inspectRepos(task.runtime, configs, onto);
  const moves: (() => Promise<void>)[] = [];
  const planned = await mapConcurrently(repos, async (repo): Promise<RepoRecord> => {
    const { name, config } = repo;
    const gitConfig = await checkWorkable(task.runtime, repo);
    const path = task.record.flat ? task.folder : join(task.folder, placeOf(task.runtime.config, repo.name));
    refuseTakenFolder(task, repo, path);
    const tip = task.startFrom?.get(name) ?? (await currentBase(repo, (text) => task.warn(text)));
    const { start, base } = from?.[name] ? await resolveFrom(repo, from[name], tip) : { start: tip, base: tip.commit };
    const { branch, isOwn } = await chooseBranch(task, repo, from?.[name] ? start.commit : undefined);
    if (repo.branches.has(branchRef(branch))) moves.push(() => bringForward(task.runtime, repo, branch, start.commit));
    if (config.integration !== 'branch' && config.start_from === 'upstream' && tip.commit !== repo.tip)
      moves.push(() => bringForward(task.runtime, repo, repo.integrationBranch, tip.commit));
    const isFollowed = followsUpstream(config) && repo.upstream && (await readRef(repo.git, repo.upstream.ref));
    return withRepoDefaults({
      name: repo.name,
      path,
      source: repo.source,
      bare: repo.bare,
      common_dir: repo.commonDir,
      git_dir: null,
      stage: 'planned',
      branch,
      made_branch: isOwn,
      from: from?.[name] && start.commit,
      upstream: isFollowed ? repo.upstream : undefined,
      integration_branch: repo.integrationBranch,
      integration: config.integration,
      setup: config.setup,
      validate: config.validate,
      base,
      base_for: start.commit,
      set_up_for: base,
      pinned_settings: {
        'core.fileMode': String(isOn(gitConfig, 'core.filemode', true)),
        'core.symlinks': String(isOn(gitConfig, 'core.symlinks', true)),
      },
      trust: trustIn(gitConfig),
      tree: start.tree,
    });
  });
  refuseSameRepoTwice([...task.record.repos, ...planned]);
  for (const move of moves) await move();
  return planned;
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
