import type { ResumeOptions } from '../../contract/project.ts';
import { isRepoyokeError } from '../../errors.ts';
import { mergeHeadsIn } from '../../git/git-folders.ts';
import { displayPath } from '../../git/paths.ts';
import { roomNeeds } from '../../room/needs.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { listSome, showCommand } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { checkRequest, forgetRequest, rememberRequest } from '../../task/request.ts';
import { Rescue } from '../../task/rescue.ts';
import { taskMessage, writeCommit } from '../../task/write-commit.ts';
import { followBase } from '../../worktree/base.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import {
  awaitsCommit,
  check,
  guard,
  hasWorkToLand,
  isUncommitted,
  untilFilesHoldStill,
  validateUnlessQueued,
} from '../check/check.ts';
import { checkedTrees } from '../check/guards.ts';
import { treesToLand } from '../check/trees-to-land.ts';
import { validate } from '../check/validate.ts';
import { runCommitHooks, type Draft } from './commit-hooks.ts';
import { takeHookChanges } from './take-back.ts';

/** The `commit` command. */
export async function commitByHand(
  task: OpenTask,
  options: Pick<ResumeOptions, 'message' | 'repoMessages'>,
): Promise<void> {
  rememberRequest(task, checkRequest(task.runtime, options, []));
  await commit(task);
  forgetRequest(task);
}

/** Guards, commit hooks and validations, and then a commit of exactly those files in every changed repo. */
export async function commit(task: OpenTask): Promise<void> {
  const passed = new Map<Worktree, Draft>();
  await untilFilesHoldStill(task, async () => {
    if (await passHooks(task, passed)) await validateUnlessQueued(task);
  });
  await writeCommits(task, passed);
  // The trees are the ones just validated, so this only records the next step.
  await check(task);
}

/**
 * Commits work that is not finished, so that it can be merged with. What is coming in may mend a hook that fails now,
 * so that hook is only owed.
 */
export async function commitUnfinished(task: OpenTask): Promise<void> {
  const passed = new Map<Worktree, Draft>();
  try {
    await untilFilesHoldStill(task, () => passHooks(task, passed, { despiteSetup: true }));
  } catch (error) {
    if (!isRepoyokeError(error) || !['hook', 'setup'].includes(error.reason ?? '')) throw error;
    await guard(task);
    for (const repo of (await draftsForHooks(task, passed)).keys()) repo.record.hooks_owed = true;
    task.warn(
      `The commit hooks fail before the sync, and run again on all the work after it. ${error.message.split('\n')[0]}`,
    );
  }
  await writeCommits(task, passed);
}

/** Runs the hooks that have not passed the files yet. False if they changed any, which the guards must see first. */
async function passHooks(
  task: OpenTask,
  passed: Map<Worktree, Draft>,
  { despiteSetup = false } = {},
): Promise<boolean> {
  const drafts = await draftsForHooks(task, passed);
  if (drafts.size === 0) return true;
  const before = checkedTrees(task);
  let results = await runCommitHooks(task, drafts, despiteSetup);
  if (!results) {
    // The validations say best why a set-up fails, and whether a person has let that pass.
    await validate(task, await treesToLand(task));
    results = (await runCommitHooks(task, drafts, true))!;
  }
  await guard(task);
  await mapConcurrently([...results], async ([repo, result]) => {
    const { tree, message } = drafts.get(repo)!;
    await takeHookChanges(task, repo, tree, result.tree);
    passed.set(repo, result);
    if (message === taskMessage(task, repo)) repo.record.reworded = { from: message, to: result.message };
  });
  return task.guarded && checkedTrees(task) === before;
}

async function draftsForHooks(task: OpenTask, passed: ReadonlyMap<Worktree, Draft>): Promise<Map<Worktree, Draft>> {
  const drafts = await task.eachRepo(async (repo): Promise<[Worktree, Draft][]> => {
    const { tree } = await repo.snapshots.take();
    if (!task.delivers(repo) || passed.get(repo)?.tree === tree || !(await awaitsCommit(repo))) return [];
    const needs = await roomNeeds(task, repo, await repo.changesBetween(repo.base, tree));
    if (!needs.has('hooks')) repo.record.hooks_owed = false;
    return needs.has('hooks') ? [[repo, { tree, message: messageFor(task, repo) }]] : [];
  });
  return new Map(drafts.flat());
}

async function writeCommits(task: OpenTask, passed: ReadonlyMap<Worktree, Draft>): Promise<void> {
  task.throwIfInterrupted();
  const repos = task.repos.filter((repo) => task.delivers(repo));
  const uncommitted = await mapConcurrently(repos, isUncommitted);
  if (task.hasNewMessage && !uncommitted.includes(true)) await warnOfUnusedMessage(task);
  task.hasNewMessage = false;
  await mapConcurrently(repos, async (repo) => {
    // In a merge, what git staged differs from the files wherever a conflict was resolved.
    if (!repo.operation()) await keepStagedOnly(task, repo);
    const snapshot = await repo.snapshots.take();
    if (uncommitted[repos.indexOf(repo)])
      await task.timed('commit', repo, () => commitSnapshot(task, repo, passed.get(repo)?.message));
    else repo.snapshots.adopt(snapshot);
    if (passed.get(repo)?.tree === snapshot.tree) repo.record.hooks_owed = false;
  });
}

export function syncMessage({ integrationBranch, branch }: Worktree): string {
  return `Merge branch '${integrationBranch}' into ${branch}`;
}

function messageFor(task: OpenTask, repo: Worktree): string {
  return repo.operation() === 'merge' ? syncMessage(repo) : taskMessage(task, repo);
}

async function commitSnapshot(task: OpenTask, repo: Worktree, message = messageFor(task, repo)): Promise<void> {
  const tip = await repo.tip();
  const snapshot = await repo.snapshots.take();
  const merging = mergeHeadsIn(repo.gitDir);
  const made = await writeCommit(task, repo, { tree: snapshot.tree, parents: [tip.commit, ...merging], message });
  // The index goes first: a crash after it leaves staged changes, which is nothing unusual.
  repo.snapshots.adopt(snapshot);
  await repo.advanceBranch(tip.commit, made, 'commit');
  if (merging.length === 0) return;
  await repo.git.bytes(['merge', '--quit']);
  await followBase(repo);
}

/** A commit that exists may have been pushed, so it is never rewritten. */
async function warnOfUnusedMessage(task: OpenTask): Promise<void> {
  for (const repo of task.repos) {
    if (repo.integration === 'squash' || !(await hasWorkToLand(repo))) continue;
    const amend = showCommand(['git', '-C', repo.path, 'commit', '--amend']);
    task.warn(
      `The work in ${repo.name} was already committed, and keeps its message. Before it lands, ${amend} changes that.`,
    );
  }
}

/** The commit is of the files on disk. Content that exists only in the index would be lost with it. */
async function keepStagedOnly(task: OpenTask, repo: Worktree): Promise<void> {
  const { stagedOnly, stagedTree } = await repo.snapshots.take();
  if (stagedOnly.length === 0) return;
  await new Rescue(task).pin(repo, [stagedTree]);
  const files = listSome(stagedOnly.map((path) => repo.label(displayPath(path))));
  task.warn(
    `${files}: what was staged differs from the file, and the file counts. The staged content is kept in tree ${stagedTree}.`,
  );
}
