import { join } from 'node:path';
import type { LandingPlan } from '../../contract/project.ts';
import { asRepoyokeError, RepoyokeError } from '../../errors.ts';
import { gitFolderOf, peekRef } from '../../git/git-folders.ts';
import { branchRef, contains, updateRefs } from '../../git/refs.ts';
import { withLock } from '../../process/lock.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { didYouMean } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { forgetRequest } from '../../task/request.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { awaitsCommit, check, guard, guardedAfter, noteChecked } from '../check/check.ts';
import { validate } from '../check/validate.ts';
import { commit } from '../commit/commit.ts';
import { buildMoves } from './build-moves.ts';
import { gitIn, refuseIfInTheWay } from './destination.ts';
import { fastForward } from './fast-forward.ts';
import { closeJournal, markLanded, reconcile, writeJournal, type Move } from './journal.ts';
import { describePlan, guardMergedTrees, outlookOf, planLanding, type RepoPlan } from './plan-landing.ts';

/** Other repoyokes wait their turn, so only a person or another tool can move a branch under a landing. */
const MOST_ATTEMPTS = 5;

/** The `merge` command. With `repos` it commits and lands only those, and leaves the task open. */
export async function landByHand(
  task: OpenTask,
  { dryRun = false, repos }: { dryRun?: boolean; repos?: string[] },
): Promise<{ plan: LandingPlan[] }> {
  if (repos) task.scope = repos.map((name) => repoNamed(task, name));
  if (repos && !dryRun) await commit(task);
  const plan = await land(task, { dryRun });
  if (!dryRun && !repos) forgetRequest(task);
  return { plan };
}

function repoNamed({ id, repos }: OpenTask, name: string): Worktree {
  const repo = repos.find((candidate) => candidate.name === name);
  if (repo) return repo;
  const names = repos.map((candidate) => candidate.name);
  throw new RepoyokeError('usage', `${id} has no repo "${name}".${didYouMean(name, names)}`, {
    hints: [`Its repos are ${names.join(', ')}.`],
  });
}

/** The one landing: every repo is checked and every commit built before the first branch moves. */
export async function land(task: OpenTask, { dryRun = false } = {}): Promise<LandingPlan[]> {
  await reconcile(task);
  await checkCommitted(task);
  try {
    return await (dryRun ? rehearse(task) : inTurn(task, () => landWithRetries(task)));
  } catch (error) {
    throw withProgress(task, asRepoyokeError(error));
  }
}

export async function checkCommitted(task: OpenTask): Promise<void> {
  await check(task);
  const uncommitted = await task.eachRepo(async (repo) => task.delivers(repo) && awaitsCommit(repo));
  const names = task.repos.filter((_, position) => uncommitted[position]).map(({ name }) => name);
  if (names.length === 0) return;
  throw new RepoyokeError('refused', `${task.id} has uncommitted changes in ${names.join(', ')}.`, {
    hints: [`repoyoke commit ${task.id}`],
  });
}

async function rehearse(task: OpenTask): Promise<LandingPlan[]> {
  task.isRehearsal = true;
  const plans = await planLanding(task);
  await guardMergedTrees(task, plans);
  await mapConcurrently(
    plans.filter(({ action }) => action !== 'nothing'),
    (plan) => refuseIfInTheWay(task, plan, plan.tree),
  );
  return mapConcurrently(plans, describePlan);
}

async function landWithRetries(task: OpenTask): Promise<LandingPlan[]> {
  for (let attempt = 1; ; attempt++) {
    task.throwIfInterrupted();
    const pending = await reconcile(task);
    const plans = await planLanding(task);
    const due = plans.filter(({ action }) => action !== 'nothing');
    await guardMergedTrees(task, plans);
    if (due.length > 0 && (await checkAgainIfStale(task, plans))) {
      if (attempt > MOST_ATTEMPTS)
        throw new RepoyokeError('refused', `The branches that ${task.id} lands on keep moving.`);
      continue;
    }

    const described = await mapConcurrently(plans, describePlan);
    const moves = stillCurrent(pending, due) ? pending : await buildMoves(task, plans);
    await mapConcurrently(moves, (move) => refuseIfInTheWay(task, planFor(plans, move), move.to));
    task.throwIfInterrupted();
    writeJournal(task, moves);
    try {
      for (const move of moves) {
        const plan = planFor(plans, move);
        await task.timed('merge', plan.repo, () => moveBranch(task, plan, move));
        markLanded(task, move);
      }
    } catch (error) {
      if (attempt < MOST_ATTEMPTS) continue;
      await reconcile(task);
      throw error;
    }
    closeJournal(task);

    return described;
  }
}

/** While a landing waits its turn, branches move, and a person may commit. True if something had to be checked again. */
async function checkAgainIfStale(task: OpenTask, plans: RepoPlan[]): Promise<boolean> {
  if (plans.some(({ repo, tip }) => task.delivers(repo) && tip.tree !== repo.record.tree)) {
    task.forget();
    await checkCommitted(task);
    return true;
  }
  const outlooks = await mapConcurrently(plans, outlookOf);
  if (!(await guardedAfter(task, () => validate(task, outlooks)))) return false;
  await guard(task);
  await noteChecked(task);
  return true;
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

/** An interrupted fast-forward can be completed only with the very same commit. */
function stillCurrent(pending: Move[], due: RepoPlan[]): boolean {
  const fits = (move: Move, plan?: RepoPlan): boolean =>
    plan?.repo.name === move.repo && plan.commit === move.from && plan.tip.commit === move.tip;
  return pending.length === due.length && pending.every((move, position) => fits(move, due[position]));
}

function planFor(plans: RepoPlan[], move: Move): RepoPlan {
  return plans.find(({ repo }) => repo.name === move.repo)!;
}

/** Holds every repo's landing lock. All processes take them in one order, so none can wait for another in a circle. */
function inTurn<Result>(task: OpenTask, action: () => Promise<Result>): Promise<Result> {
  const locks = task.repos.map(({ commonDir }) => join(commonDir, 'repoyoke-landing.lock')).sort();
  const step = { task: task.id, step: 'queue' };
  let queuedAt: number | undefined;
  const onWait = (): void => {
    task.throwIfInterrupted();
    if (!queuedAt) task.runtime.emit({ type: 'step-start', ...step });
    queuedAt ??= Date.now();
  };
  const start = (): Promise<Result> => {
    if (queuedAt) task.runtime.emit({ type: 'step-end', ...step, ok: true, ms: Date.now() - queuedAt });
    return action();
  };
  return locks.reduceRight((inner, lock) => () => withLock(lock, inner, onWait), start)();
}

function withProgress(task: OpenTask, error: RepoyokeError): RepoyokeError {
  const names = (landed: boolean): string =>
    task.record.repos
      .filter((repo) => Boolean(repo.landed) === landed)
      .map(({ name }) => name)
      .join(', ');
  if (names(true)) error.message += `\nLanded: ${names(true)}. Not landed: ${names(false) || 'the latest changes'}.`;
  else if (error.kind !== 'blocked') error.message += '\nNothing has landed, and the task keeps its work.';
  return error;
}
