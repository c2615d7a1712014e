import { mergeHeadsIn } from '../../git/git-folders.ts';
import { displayPath } from '../../git/paths.ts';
import { listSome, showCommand } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { checkRequest, forgetRequest, rememberRequest } from '../../task/request.ts';
import { Rescue } from '../../task/rescue.ts';
import { taskMessage, writeCommit } from '../../task/write-commit.ts';
import { followBase } from '../../worktree/base.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { check, hasWorkToLand, isUncommitted } from '../check/check.ts';
import { runCommitHooks } from './commit-hooks.ts';

/** The `commit` command. */
export async function commitByHand(task: OpenTask, options: { message?: string }): Promise<void> {
  rememberRequest(task, checkRequest(task.runtime, options, []));
  await commit(task);
  forgetRequest(task);
}

/** Commits every changed repo. `verify` runs first, and again if a commit hook has run. */
export async function commit(task: OpenTask, verify: (task: OpenTask) => Promise<void> = check): Promise<void> {
  await verify(task);
  await task.eachRepo(async (repo) => {
    // In a merge, what git staged differs from the files wherever a conflict was resolved.
    if (!repo.operation()) await keepStagedOnly(task, repo);
  });
  const messages = new Map<Worktree, string>();
  for (const repo of task.repos) {
    if (!(await isUncommitted(repo))) continue;
    const from = messageFor(task, repo);
    const to = await runCommitHooks(task, repo, from);
    messages.set(repo, to);
    if (from !== to && from === taskMessage(task)) repo.record.reworded = { from, to };
    if (task.guarded) continue;
    // What one repo's hook planted must not run as the next repo's hook.
    await verify(task);
    await keepStagedOnly(task, repo);
  }
  task.throwIfInterrupted();
  if (task.hasNewMessage && messages.size === 0) await warnOfUnusedMessage(task);
  task.hasNewMessage = false;
  await task.eachRepo(async (repo) => {
    if (await isUncommitted(repo))
      await task.timed('commit', repo, () => commitSnapshot(task, repo, messages.get(repo)));
    else repo.snapshots.adopt(await repo.snapshots.take());
  });
  // The trees are the ones just checked, so this only records the next step.
  await verify(task);
}

export function syncMessage({ integrationBranch, branch }: Worktree): string {
  return `Merge branch '${integrationBranch}' into ${branch}`;
}

function messageFor(task: OpenTask, repo: Worktree): string {
  return repo.operation() === 'merge' ? syncMessage(repo) : taskMessage(task);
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
