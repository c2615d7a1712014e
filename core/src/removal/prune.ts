import { join } from 'node:path';
import type { PruneReport } from '../contract/project.ts';
import { isRepoyokeError } from '../errors.ts';
import { branchRef, holdsChangesOf, updateRefs } from '../git/refs.ts';
import { listCheckouts, withWorktreeList } from '../git/worktrees.ts';
import { operationOnBranch } from '../git/git-folders.ts';
import type { Runtime } from '../runtime.ts';
import { inspectRepo, type InspectedRepo } from '../steps/inspect.ts';
import type { TaskRecord } from '../store/record.ts';
import { STATE_FOLDER } from '../store/store.ts';
import { emptyTrash } from '../store/trash.ts';
import { mapConcurrently } from '../support/concurrency.ts';
import { listFolder, removeIfEmpty } from '../support/files.ts';
import { BRANCH_PREFIX } from '../task/worktree.ts';
import { dropRescue, listRescues, RESCUE_DAYS, rescueFolder } from './rescue.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

export async function prune(runtime: Runtime, { dryRun = false } = {}): Promise<PruneReport> {
  const { config, store } = runtime;
  store.checkOwner(config.project.source);
  const repos = await mapConcurrently([...config.repos, config.project], (repo) => inspectRepo(runtime, repo));
  const orphans = (await mapConcurrently(repos, (repo) => pruneBranches(runtime, repo, dryRun))).flat();
  const named = (merged: boolean): PruneReport['deleted'] =>
    orphans.filter((orphan) => orphan.merged === merged).map(({ repo, branch }) => ({ repo, branch }));

  const report: PruneReport = {
    deleted: named(true),
    unmerged: named(false),
    stray_folders: listFolder(store.base)
      .filter((name) => name !== STATE_FOLDER && finishedRecord(runtime, name) !== 'live')
      .map((name) => join(store.base, name)),
    expired: await expireRescues(runtime, dryRun),
  };
  if (!dryRun) await emptyTrash(store, { all: true });
  return report;
}

async function pruneBranches(
  runtime: Runtime,
  repo: InspectedRepo,
  dryRun: boolean,
): Promise<{ repo: string; branch: string; merged: boolean }[]> {
  const shared = { ...repo, sourceGit: repo.git };
  const prefix = branchRef(BRANCH_PREFIX);
  // Under this lock no task of any project is between making its branch and checking it out.
  return withWorktreeList(shared, async () => {
    const checkedOut = new Set((await listCheckouts(shared)).map(({ ref }) => ref));
    const orphans = [...repo.branches].flatMap(([ref, { commit }]) => {
      if (!ref.startsWith(prefix) || checkedOut.has(ref) || ref === branchRef(repo.integrationBranch)) return [];
      const id = ref.slice(prefix.length);
      const record = finishedRecord(runtime, id);
      if (record === 'live' || operationOnBranch(repo.commonDir, BRANCH_PREFIX + id)) return [];
      const startedFrom = record?.repos.find(({ common_dir }) => common_dir === repo.commonDir)?.integration_branch;
      const target = repo.branches.get(branchRef(startedFrom ?? repo.integrationBranch))?.commit ?? repo.tip;
      return [{ ref, commit, target, branch: BRANCH_PREFIX + id }];
    });
    const judged = await mapConcurrently(orphans, async (orphan) => ({
      ...orphan,
      repo: repo.name,
      merged: await holdsChangesOf(repo.git, orphan.target, orphan.commit),
    }));
    if (!dryRun)
      await updateRefs(
        repo.git,
        judged.filter(({ merged }) => merged).map(({ ref, commit }) => `delete ${ref} ${commit}`),
      );
    return judged;
  });
}

/** A record that cannot be read counts as live: nothing is deleted because of it. */
function finishedRecord(runtime: Runtime, id: string): TaskRecord | 'live' | undefined {
  const record = orWarn(runtime, () => runtime.store.read(id), 'live' as const);
  return record === 'live' || (record && record.step !== null) ? 'live' : record;
}

async function expireRescues(runtime: Runtime, dryRun: boolean): Promise<string[]> {
  const { store } = runtime;
  const expired: string[] = [];
  for (const task of listFolder(join(store.root, 'rescued'))) {
    const record = orWarn(runtime, () => store.read(task), undefined);
    for (const manifest of orWarn(runtime, () => listRescues(store, task), [])) {
      const isOld = Date.now() - Date.parse(manifest.created_at) > RESCUE_DAYS * DAY_MS;
      if (!isOld || record?.removing === manifest.name) continue;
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
