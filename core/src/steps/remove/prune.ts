import { join, relative } from 'node:path';
import type { TreeChange } from '../../contract/git.ts';
import type { PruneReport } from '../../contract/project.ts';
import { isRepoyokeError } from '../../errors.ts';
import { linkedGitFolders, operationOnBranch, worktreeOf } from '../../git/git-folders.ts';
import { branchRef, holdsChangesOf, updateRefs, upstreamHoldsChangesOf } from '../../git/refs.ts';
import { diffTrees } from '../../git/trees.ts';
import { forgetWorktree, listCheckouts, withWorktreeList } from '../../git/worktrees.ts';
import { dropIdleRooms } from '../../room/pool.ts';
import type { Runtime } from '../../runtime.ts';
import { BRANCH_PREFIX, leftBranchAt, type TaskRecord } from '../../store/record.ts';
import { STATE_FOLDER } from '../../store/store.ts';
import { emptyTrash } from '../../store/trash.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { isInside, listFolder, lstatIfPresent, readIfPresent, removeIfEmpty } from '../../support/files.ts';
import { showCommand } from '../../support/text.ts';
import { DAY_MS, dropRescue, listRescues, RESCUE_DAYS, rescueFolder } from '../../task/rescue.ts';
import { inspectRepos, type InspectedRepo } from '../../worktree/source-repo.ts';

/** An `exec/*` branch, or another that a task made and kept, which no live task and no checkout uses. */
interface Orphan {
  repo: InspectedRepo;
  id: string;
  branch: string;
  commit: string;
  merged: boolean;
  /** It holds only a finished task's plan and result. */
  onlyRecords: boolean;
}

export async function prune(
  runtime: Runtime,
  { dryRun = false, lost = false, rescued = false, spares = false } = {},
): Promise<PruneReport> {
  const { config, store } = runtime;
  store.checkOwner(config.project.source);
  const repos = await inspectRepos(runtime, [...config.repos, config.project]);
  const records = store.ids().flatMap((id) => store.peek(id) ?? []);
  const lostWorktrees = (await mapConcurrently(repos, (repo) => pruneLost(runtime, repo, lost && !dryRun))).flat();
  const orphans = (await mapConcurrently(repos, (repo) => findOrphans(runtime, repo, records))).flat();
  const stillWanted = new Set(orphans.filter(({ merged, onlyRecords }) => !merged && !onlyRecords).map(({ id }) => id));
  const spent = orphans.filter(({ id, merged, onlyRecords }) => merged || (onlyRecords && !stillWanted.has(id)));
  if (!dryRun)
    await mapConcurrently(repos, (repo) =>
      deleteBranches(
        repo,
        spent.filter((orphan) => orphan.repo === repo),
      ),
    );

  const named = ({ repo, branch }: Orphan): { repo: string; branch: string } => ({ repo: repo.name, branch });
  const report: PruneReport = {
    deleted: spent.map(named),
    unmerged: orphans.filter((orphan) => !spent.includes(orphan)).map(named),
    stray_folders: listFolder(store.base)
      .filter((name) => name !== STATE_FOLDER && finishedRecord(runtime, name) !== 'live')
      .map((name) => join(store.base, name)),
    lost_worktrees: lostWorktrees,
    expired: await expireRescues(runtime, dryRun, rescued),
  };
  if (spares) report.dropped_rooms = await dropIdleRooms(store, dryRun);
  await runtime.hooks.prune.promise({
    dryRun,
    spares,
    dropped: (noun, count) => void (report[`dropped_${noun}s`] = count),
  });
  if (!dryRun) await emptyTrash(store, { all: true });
  return report;
}

/** They are forgotten only on request: a base on a disk that is away looks just the same. */
async function pruneLost(
  runtime: Runtime,
  repo: InspectedRepo,
  forget: boolean,
): Promise<PruneReport['lost_worktrees']> {
  const { base } = runtime.store;
  const found: PruneReport['lost_worktrees'] = [];
  for (const gitDir of linkedGitFolders(repo.commonDir)) {
    const path = worktreeOf(gitDir);
    if (!path || !isInside(path, base) || lstatIfPresent(path)) continue;
    if (finishedRecord(runtime, relative(base, path).split('/')[0]!) === 'live') continue;
    const isDetached = !readIfPresent(join(gitDir, 'HEAD'))?.startsWith('ref:');
    if (isDetached || lstatIfPresent(join(gitDir, 'modules'))) {
      const command = showCommand(['git', '-C', repo.source, 'worktree', 'remove', '--force', '--force', path]);
      const text = `${path} is gone, but ${gitDir} may hold commits that no branch has. To drop them: ${command}`;
      runtime.emit({ type: 'warning', text });
      continue;
    }
    if (forget) await forgetWorktree({ ...repo, sourceGit: repo.git }, path);
    found.push({ repo: repo.name, path });
  }
  return found;
}

async function findOrphans(runtime: Runtime, repo: InspectedRepo, records: TaskRecord[]): Promise<Orphan[]> {
  const inUse = await withCheckedOutRefs(repo, async (refs) => refs.add(branchRef(repo.integrationBranch)));
  const candidates = [...repo.branches].filter(([ref]) => !inUse.has(ref));
  const judged = await mapConcurrently(candidates, async ([ref, { commit }]): Promise<Orphan[]> => {
    const name = ref.slice(branchRef('').length);
    const maker = records.find((record) => leftBranchAt(record, repo.commonDir, name, commit));
    if (!maker && !name.startsWith(BRANCH_PREFIX)) return [];
    const id = maker?.id ?? name.slice(BRANCH_PREFIX.length);
    const record = finishedRecord(runtime, id);
    if (record === 'live' || operationOnBranch(repo.commonDir, name)) return [];
    const known = record?.repos.find(({ common_dir }) => common_dir === repo.commonDir);
    const branch = known?.integration_branch ?? repo.integrationBranch;
    const target = repo.branches.get(branchRef(branch))?.commit ?? repo.tip;
    const merged =
      (await holdsChangesOf(repo.git, target, commit)) || (await upstreamHoldsChangesOf(repo.git, branch, commit));
    const isRecord = ({ rawPath, after }: TreeChange): boolean => record!.own_blobs.includes(`${after?.id} ${rawPath}`);
    const onlyRecords =
      !merged && known?.landed?.tip === commit && (await diffTrees(repo.git, known.base, commit)).every(isRecord);
    return [{ repo, id, branch: name, commit, merged, onlyRecords }];
  });
  return judged.flat();
}

async function deleteBranches(repo: InspectedRepo, orphans: Orphan[]): Promise<void> {
  if (orphans.length === 0) return;
  await withCheckedOutRefs(repo, (inUse) => {
    const refs = orphans.map(({ branch, commit }) => ({ ref: branchRef(branch), commit }));
    return updateRefs(
      repo.git,
      refs.filter(({ ref }) => !inUse.has(ref)).map(({ ref, commit }) => `delete ${ref} ${commit}`),
    );
  });
}

/** While `action` runs, no task of any project is between making its branch and checking it out. */
function withCheckedOutRefs<Result>(
  repo: InspectedRepo,
  action: (refs: Set<string>) => Promise<Result>,
): Promise<Result> {
  const shared = { ...repo, sourceGit: repo.git };
  return withWorktreeList(shared, async () => action(new Set((await listCheckouts(shared)).map(({ ref }) => ref))));
}

/** A record that cannot be read counts as live: nothing is deleted because of it. */
function finishedRecord(runtime: Runtime, id: string): TaskRecord | 'live' | undefined {
  const record = orWarn(runtime, () => runtime.store.read(id), 'live' as const);
  return record === 'live' || (record && record.step !== null) ? 'live' : record;
}

async function expireRescues(runtime: Runtime, dryRun: boolean, recentToo: boolean): Promise<string[]> {
  const { store } = runtime;
  const expired: string[] = [];
  for (const task of listFolder(join(store.root, 'rescued'))) {
    const record = orWarn(runtime, () => store.read(task), undefined);
    for (const manifest of orWarn(runtime, () => listRescues(store, task), [])) {
      const isOld = Date.now() - Date.parse(manifest.created_at) > RESCUE_DAYS * DAY_MS;
      const isSpent = recentToo && !manifest.tips && (record?.step ?? null) === null;
      if (!(isOld || isSpent) || record?.removing === manifest.name) continue;
      expired.push(rescueFolder(store, manifest));
      if (!dryRun) await dropRescue(runtime, manifest);
    }
    if (!dryRun) removeIfEmpty(join(store.root, 'rescued', task));
  }
  return expired;
}

function orWarn<Value, Fallback>({ emit }: Runtime, read: () => Value, fallback: Fallback): Value | Fallback {
  try {
    return read();
  } catch (error) {
    if (!isRepoyokeError(error)) throw error;
    emit({ type: 'warning', text: error.message });
    return fallback;
  }
}
