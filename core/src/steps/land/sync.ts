import { RepoyokeError } from '../../errors.ts';
import { displayPath } from '../../git/paths.ts';
import { contains, holdsChangesOf, mergeTrees } from '../../git/refs.ts';
import { gitFailure } from '../../git/runner.ts';
import { diffTrees } from '../../git/trees.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { listSome } from '../../support/text.ts';
import { lastLandedTip, refuseIfLandedWasRewritten, withSquashAsParent } from '../../task/delivered.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { Rescue } from '../../task/rescue.ts';
import { writeCommit } from '../../task/write-commit.ts';
import { followBase, readIntegrationTip, refuseIfRewritten } from '../../worktree/base.ts';
import { putBack } from '../../worktree/put-back.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { guard } from '../check/check.ts';
import { runGuards, throwIfBlocked } from '../check/guards.ts';
import { commitUnfinished, syncMessage } from '../commit/commit.ts';
import { refreshSetup } from '../prepare/refresh.ts';
import { refuseIfInTheWay } from './destination.ts';
import { fastForward } from '../../git/fast-forward.ts';
import { reconcile } from './journal.ts';
import { fetchIntegrationBranch } from './pushed.ts';

interface Incoming {
  repo: Worktree;
  commit: string;
  /** Undefined when the task's branch has nothing of its own, and can simply move to `commit`. */
  merged?: { tree: string; clean: boolean; conflicts: string[] };
  message: string;
}

/** Merges each integration branch that has moved into the task's branch, once the work that is pending there is committed. */
export async function sync(task: OpenTask): Promise<void> {
  await reconcile(task);
  const hasMoved = async (repo: Worktree): Promise<boolean> => {
    await fetchIntegrationBranch(task, repo);
    return (await readIntegrationTip(repo)) !== repo.base;
  };
  await commitAndMerge(task, hasMoved, (repo) => prepareMerge(task, repo));
}

/** Takes in what `findPushed` found, and guards it before any agent starts on it. */
export async function takeInPushed(task: OpenTask, pushed: ReadonlyMap<Worktree, string>): Promise<void> {
  const prepare = async (repo: Worktree): Promise<Incoming> => {
    const [{ commit: ours }, theirs] = [await repo.tip(), pushed.get(repo)!];
    const holdsOurs = await holdsChangesOf(repo.sourceGit, theirs, ours);
    const merged = holdsOurs ? undefined : await mergeTrees(repo.sourceGit, ours, theirs);
    await makeWay(task, repo, merged?.tree ?? theirs);
    return { repo, commit: theirs, merged, message: `Merge what was pushed to ${repo.branch}` };
  };
  await commitAndMerge(task, async (repo) => pushed.has(repo), prepare);
  throwIfBlocked(task, task.record.findings);
}

async function commitAndMerge(
  task: OpenTask,
  isDue: (repo: Worktree) => Promise<boolean>,
  prepare: (repo: Worktree) => Promise<Incoming | undefined>,
): Promise<void> {
  try {
    task.scope = [];
    await guard(task);
    const due = await task.eachRepo(isDue);
    task.scope = task.repos.filter((_, position) => due[position]);
    await commitUnfinished(task);
    const incoming = (await mapConcurrently(task.scope, prepare)).filter((item) => item !== undefined);
    await takeIn(task, incoming);
  } finally {
    task.scope = undefined;
  }
  await refreshSetup(task);
  await runGuards(task);
  task.mark('synced');
}

/** The worktrees must hold nothing uncommitted. Conflicts stay in them, as a merge that is under way. */
async function takeIn(task: OpenTask, incoming: Incoming[]): Promise<void> {
  await mapConcurrently(incoming, (item) => task.timed('sync', item.repo, () => merge(task, item)));
  await mapConcurrently(incoming, ({ repo }) => followBase(repo));

  const conflicts = incoming.flatMap(
    ({ repo, merged }) => merged?.conflicts.map((path) => repo.label(displayPath(path))) ?? [],
  );
  if (incoming.every(({ merged }) => merged?.clean ?? true)) return;
  await runGuards(task);
  task.mark('conflictsTakenIn');
  throw new RepoyokeError(
    'conflict',
    `The merge has conflicts in ${listSome(conflicts, 20)}. They are in the task's worktrees only.`,
    {
      reason: 'unresolved',
      hints: [
        `Resolve them under ${task.folder}, or leave them to the agent. Either way:`,
        `repoyoke resume ${task.id}`,
      ],
    },
  );
}

async function prepareMerge(task: OpenTask, repo: Worktree): Promise<Incoming | undefined> {
  const target = await readIntegrationTip(repo);

  const tip = await repo.tip();
  // A repo that has landed has nothing left to merge, and keeps its record of what it changed.
  const isDelivered = repo.integration !== 'branch' && repo.record.landed?.tip === tip.commit;
  if (target === repo.base || isDelivered) return undefined;
  const hasOwnCommits = tip.commit !== repo.base;
  if (hasOwnCommits) await refuseIfRewritten(task.id, repo, target);
  if (await lastLandedTip(repo, target)) await refuseIfLandedWasRewritten(task.id, repo, tip);
  // As when a person has merged the task's branch by hand.
  if (hasOwnCommits && (await contains(repo.git, tip.commit, target))) return void (repo.record.base = target);
  const theirs = await withSquashAsParent(task, repo, target);
  const mustMerge = hasOwnCommits && !(await contains(repo.git, theirs, tip.commit));
  const merged = mustMerge ? await mergeTrees(repo.sourceGit, tip.commit, theirs) : undefined;
  await makeWay(task, repo, merged?.tree ?? target);
  return { repo, commit: merged ? theirs : target, merged, message: syncMessage(repo) };
}

async function makeWay(task: OpenTask, repo: Worktree, tree: string): Promise<void> {
  const tip = await repo.tip();
  // What set-up made of a file gives way to the incoming version.
  const bySetup = repo.afterSetup.read()?.changes ?? {};
  const overlap = (await diffTrees(repo.git, tip.tree, tree))
    .map(({ rawPath }) => rawPath)
    .filter((path) => Object.hasOwn(bySetup, path));
  const rescue = new Rescue(task);
  for (const path of overlap) rescue.copy(repo, path);
  if (overlap.length > 0) await putBack(repo, tip.tree, new Set(overlap));
  await refuseIfInTheWay(task, { repo, branch: repo.branch, commit: tip.commit, checkouts: [repo.path] }, tree);
}

async function merge(task: OpenTask, { repo, commit: theirs, merged, message }: Incoming): Promise<void> {
  // Not a fast-forward, so that a repo with no work follows a branch that was rewritten too.
  if (!merged)
    return void (await repo.git.bytes(['reset', '--quiet', '--keep', '--no-recurse-submodules', theirs, '--']));
  if (merged.clean) {
    const parents = [(await repo.tip()).commit, theirs];
    const made = await writeCommit(task, repo, { tree: merged.tree, parents, message });
    return fastForward(repo.git, repo.branch, made);
  }
  // A real merge, so that people and their tools find the conflict as they know it.
  const args = ['merge', '--quiet', '--no-ff', '--no-commit', '--no-autostash', '--no-verify-signatures', theirs];
  const result = await repo.git.attempt(args, {
    config: { [`branch.${repo.branch}.mergeOptions`]: '', 'merge.ff': 'true' },
  });
  if (repo.operation() !== 'merge') throw gitFailure(args, repo.path, result);
}
