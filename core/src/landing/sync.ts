import { RepoyokeError } from '../errors.ts';
import { displayPath } from '../git/paths.ts';
import { contains, mergeTrees } from '../git/refs.ts';
import { gitFailure } from '../git/runner.ts';
import { diffTrees } from '../git/trees.ts';
import { guard } from '../steps/check.ts';
import { commit, syncMessage } from '../steps/commit.ts';
import { writeCommit } from '../steps/commits.ts';
import { followBase, runGuards } from '../steps/guards.ts';
import { putBack } from '../steps/put-back.ts';
import { mapConcurrently } from '../support/concurrency.ts';
import { listSome } from '../support/text.ts';
import type { OpenTask } from '../task/open-task.ts';
import type { Worktree } from '../task/worktree.ts';
import { fastForward, readIntegrationTip, refuseIfInTheWay } from './checkout.ts';

interface Incoming {
  repo: Worktree;
  commit: string;
  /** Undefined when the task's branch can simply move up to `commit`. */
  merged?: { tree: string; clean: boolean; conflicts: string[] };
}

/** Commits pending work, then merges each integration branch into the task's. */
export async function sync(task: OpenTask): Promise<void> {
  await commit(task, () => guard(task, { ignoreTargets: true }));
  await takeIn(task, task.repos);
  await runGuards(task);
  task.advance(task.record.step === 'agent' ? 'agent' : 'check');
}

/** The worktrees must hold nothing uncommitted. Conflicts stay in them, as a merge that is under way. */
export async function takeIn(task: OpenTask, repos: readonly Worktree[]): Promise<void> {
  const incoming = (await mapConcurrently(repos, (repo) => prepareMerge(task, repo))).filter(
    (item) => item !== undefined,
  );
  try {
    await mapConcurrently(incoming, (item) => task.timed('sync', item.repo, () => merge(task, item)));
  } finally {
    task.forget();
  }
  await mapConcurrently(incoming, ({ repo }) => followBase(repo));

  const conflicts = incoming.flatMap(
    ({ repo, merged }) => merged?.conflicts.map((path) => repo.label(displayPath(path))) ?? [],
  );
  if (incoming.every(({ merged }) => merged?.clean ?? true)) return;
  await runGuards(task);
  task.record.step = 'check';
  throw new RepoyokeError(
    'conflict',
    `The merge has conflicts in ${listSome(conflicts, 20)}. They are in the task's worktrees only.`,
    {
      reason: 'markers',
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
  if (target === repo.base || (await contains(repo.git, tip.commit, target))) return undefined;
  const merged = (await contains(repo.git, target, tip.commit))
    ? undefined
    : await mergeTrees(repo.sourceGit, tip.commit, target);
  const tree = merged?.tree ?? target;

  // What set-up made of a file gives way to the incoming version.
  const bySetup = repo.afterSetup.read()?.changes ?? {};
  const overlap = (await diffTrees(repo.git, tip.tree, tree))
    .map(({ rawPath }) => rawPath)
    .filter((path) => Object.hasOwn(bySetup, path));
  if (overlap.length > 0) await putBack(repo, tip.tree, new Set(overlap));
  await refuseIfInTheWay(task, { repo, branch: repo.branch, commit: tip.commit, checkouts: [repo.path] }, tree);
  return { repo, commit: target, merged };
}

async function merge(task: OpenTask, { repo, commit: theirs, merged }: Incoming): Promise<void> {
  if (!merged) return fastForward(repo.git, repo.branch, theirs);
  if (merged.clean) {
    const parents = [(await repo.tip()).commit, theirs];
    const made = await writeCommit(task, repo, { tree: merged.tree, parents, message: syncMessage(repo) });
    return fastForward(repo.git, repo.branch, made);
  }
  // A real merge, so that people and their tools find the conflict as they know it.
  const args = ['merge', '--quiet', '--no-ff', '--no-commit', '--no-autostash', '--no-verify-signatures', theirs];
  const result = await repo.git.attempt(args, {
    config: { [`branch.${repo.branch}.mergeOptions`]: '', 'merge.ff': 'true' },
  });
  if (repo.operation() !== 'merge') throw gitFailure(args, repo.path, result);
}
