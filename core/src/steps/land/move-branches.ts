import { RepoyokeError } from '../../errors.ts';
import { gitFolderOf, peekRef } from '../../git/git-folders.ts';
import { branchRef, contains, updateRefs } from '../../git/refs.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { gitIn, refuseIfInTheWay } from './destination.ts';
import { fastForward } from '../../git/fast-forward.ts';
import { markLanded, writeJournal, type Move } from './journal.ts';
import type { RepoPlan } from './plan-landing.ts';

export interface Landing {
  task: OpenTask;
  plans: RepoPlan[];
  moves: Move[];
}

/** One branch's whole way, and the tasks' moves that it is made of. */
interface Way {
  plan: RepoPlan;
  move: Move;
  parts: [OpenTask, Move][];
}

/** Refuses if anything is in the way of a branch, and then writes the journals. */
export async function prepareToMove(landings: Landing[]): Promise<Way[]> {
  const { task: first, plans } = landings[0]!;
  const ways = plans.flatMap((plan): Way[] => {
    const parts = landings.flatMap(({ task, moves }) =>
      moves.filter(({ repo }) => repo === plan.repo.name).map((move): [OpenTask, Move] => [task, move]),
    );
    return parts.length > 0 ? [{ plan, parts, move: { ...parts[0]![1], to: parts.at(-1)![1].to } }] : [];
  });
  await mapConcurrently(ways, ({ plan, move }) => refuseIfInTheWay(first, plan, move.to));
  for (const { task } of landings) task.throwIfInterrupted();
  for (const { task, moves } of landings) writeJournal(task, moves);
  return ways;
}

/** Each branch moves once: the products' in order, and the project's last. */
export async function moveBranches(task: OpenTask, ways: Way[]): Promise<void> {
  for (const { plan, move, parts } of ways) {
    await task.timed('merge', plan.repo, () => moveBranch(task, plan, move));
    for (const [member, part] of parts) markLanded(member, part);
  }
}

async function moveBranch(
  task: OpenTask,
  { repo, checkouts: [checkout] }: RepoPlan,
  { branch, from, to }: Move,
): Promise<void> {
  const ref = branchRef(branch);
  if (from === to) return;
  if (!checkout) return updateRefs(repo.sourceGit, [`update ${ref} ${to} ${from}`], `repoyoke: land ${task.id}`);
  const git = gitIn(task, repo, checkout);
  // A fast-forward moves whichever branch is checked out, so look just before and just after.
  const gitDir = gitFolderOf(checkout) ?? checkout;
  const before = await repo.history.head(git, gitDir, ref);
  if (before.ref !== ref || before.commit !== from)
    throw new RepoyokeError('refused', `${repo.name}: ${checkout} changed while landing.`);
  await fastForward(git, branch, to);

  if (peekRef(repo.commonDir, ref) !== to && !(await contains(git, ref, to)))
    throw new RepoyokeError('refused', `${repo.name}: ${checkout} switched branches while landing.`);
}
