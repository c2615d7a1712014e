import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RepoyokeError } from '../../errors.ts';
import { linkedGitFolders, worktreeOf } from '../../git/git-folders.ts';
import { updateRefs } from '../../git/refs.ts';
import { deleteOwnBranch, forgetWorktree } from '../../git/worktrees.ts';
import { releasePorts } from '../../store/ports.ts';
import { trash } from '../../store/trash.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { isInside, isSamePath, listFolder } from '../../support/files.ts';
import { listSome } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { bringBack, moveOutOfReach, rescueNewcomer } from '../../task/out-of-reach.ts';
import { setupRequest } from '../../task/repo-command.ts';
import { Rescue } from '../../task/rescue.ts';
import { removeLayout } from '../../worktree/layout.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { landingPin } from '../land/build-moves.ts';
import { reconcile } from '../land/journal.ts';
import { keepWithinBounds } from './bounds.ts';
import { moveIntoRescue, saveForRestore } from './discard.ts';
import { assessTask, describeWork, type Holdings } from './loss-check.ts';
import { describeKept, takeAway, type Kept } from './take-away.ts';

export interface RemoveOptions {
  /** Discards work, after saving it for `restore`. */
  force?: boolean;
  /** False when the id is to be used again, which a kept branch would be in the way of. */
  keepBranches?: boolean;
}

interface Verdict {
  holdings: Holdings[];
  discard: boolean;
}

/** Removes all worktrees or none. Repeating it finishes one that was cut short. */
export async function removeTask(task: OpenTask, { force, keepBranches = true }: RemoveOptions): Promise<void> {
  const { record } = task;
  if (record.step === null) return;
  const discarding = typeof record.removing === 'string' ? record.removing : undefined;
  for (const repo of task.repos) refuseForeignWorktree(repo);
  await reconcile(task);
  const judgeAfresh = async (): Promise<Verdict> => {
    task.forget();
    const holdings = await assessTask(task, { keepBranches });
    const work = describeWork(holdings);
    if (work.length > 0 && !force && !discarding) refuse(task, work);
    return { holdings, discard: discarding !== undefined || work.length > 0 };
  };

  // What this command has read already is enough to go on to the deciding look, but no ground to refuse or discard.
  const glance = await assessTask(task, { keepBranches });
  const looksClean = !discarding && describeWork(glance).length === 0;
  let verdict = looksClean ? { holdings: glance, discard: false } : await judgeAfresh();
  for (const repo of task.repos) if (repo.isUsable()) await announce(task, repo, verdict.discard);
  const rescue = new Rescue(task, discarding);
  if (!verdict.discard) {
    task.mark('removalStarted');
    try {
      const inUse = moveOutOfReach(task);
      verdict = await judgeAfresh();
      if (!verdict.discard) await takeAllAway(task, rescue, verdict.holdings, inUse);
    } finally {
      bringBack(task);
    }
  }
  if (verdict.discard) {
    await saveForRestore(task, rescue, verdict.holdings);
    task.mark('removalStarted', rescue.manifest.name);
    await removeEach(task, verdict.holdings, ({ repo }) => moveIntoRescue(rescue, repo));
  }
  finish(task, verdict.discard);
}

function refuse(task: OpenTask, work: string[]): never {
  const { id, record } = task;
  task.mark('removalRefused');
  throw new RepoyokeError('refused', [`${id} holds work, so nothing was removed.`, ...work].join('\n'), {
    reason: 'holds-work',
    hints: [`repoyoke ${record.released ? 'restore' : 'resume'} ${id}`, `repoyoke remove ${id} --force`],
  });
}

function announce(task: OpenTask, repo: Worktree, discard: boolean): Promise<void> {
  const { run } = setupRequest(task, repo, { links: [], runs: [], log: task.logFile(`teardown-${repo.name}`) });
  return task.hooks.beforeRemove.promise({ task: task.view, repo: repo.view, discard, run });
}

async function takeAllAway(task: OpenTask, rescue: Rescue, holdings: Holdings[], inUse: Set<Worktree>): Promise<void> {
  const kept: Kept[] = [];
  await removeEach(task, holdings, async (held) => kept.push(await takeAway(task, rescue, held, inUse.has(held.repo))));
  const text = describeKept(rescue, kept);
  if (!text) return;
  task.runtime.emit({ type: 'note', task: task.id, text });
  if (existsSync(rescue.folder)) task.record.files.rescued = rescue.folder;
  if (holdings.some(({ leftovers }) => leftovers.length > 0)) task.record.warnings.push(task.redact(text));
}

/** The project goes last. */
async function removeEach(task: OpenTask, holdings: Holdings[], take: (held: Holdings) => unknown): Promise<void> {
  const removeOne = (held: Holdings): Promise<void> =>
    task.timed('remove', held.repo, async () => {
      await take(held);
      await unregister(task, held);
    });
  await mapConcurrently(holdings.slice(0, -1), removeOne);
  await mapConcurrently(holdings.slice(-1), removeOne);
}

async function unregister(task: OpenTask, { repo, tip, keepBranch }: Holdings): Promise<void> {
  if (!existsSync(repo.commonDir)) return;
  repo.relocate(repo.record.path);
  rescueNewcomer(task, repo);
  await forgetWorktree(repo, repo.path);
  if (tip && keepBranch && repo.record.landed?.tip !== tip) {
    // `base_for` is the commit that the last check saw.
    if (task.record.step === 'merge' && tip === repo.record.base_for)
      task.mark('repoLanded', repo.record, { commit: tip, onto: tip, tip });
    else task.warn(`${repo.name}: ${repo.branch} is kept, but has not passed the checks.`);
  }
  if (tip && !keepBranch && repo.record.made_branch) await deleteOwnBranch(repo, tip);
  await updateRefs(repo.sourceGit, [`delete ${landingPin(task.id)}`]);
}

function finish(task: OpenTask, discarded: boolean): void {
  const { id, folder, record, runtime } = task;
  removeLayout(folder, task.repos);
  const left = listFolder(folder);
  if (left.length > 0) task.warn(`${folder} is kept, for what lies in it outside every repo: ${listSome(left)}.`);
  if (discarded) task.warn(`The work of ${id} was set aside. "repoyoke restore ${id}" brings it back.`);
  if (record.port) releasePorts(runtime.store, id, record.port);
  task.mark('removed');
  task.dispose();
  trash(runtime.store, join(task.stateFolder, 'indexes'));
  keepWithinBounds(runtime);
}

/** Not even a discard takes a worktree that is somebody else's. */
function refuseForeignWorktree(repo: Worktree): void {
  const inner = linkedGitFolders(repo.commonDir)
    .map(worktreeOf)
    .find((path) => path && !isSamePath(path, repo.path) && isInside(path, repo.path) && existsSync(path));
  if (!inner) return;
  throw new RepoyokeError(
    'refused',
    `${repo.name}: another worktree lies inside this one, at ${inner}. Nothing was removed.`,
    {
      hints: [`git -C ${repo.source} worktree move ${inner} <somewhere else>`],
    },
  );
}
