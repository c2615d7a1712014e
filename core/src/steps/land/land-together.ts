import { join } from 'node:path';
import type { LandingPlan } from '../../contract/project.ts';
import { RepoyokeError } from '../../errors.ts';
import { withLock } from '../../process/lock.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { checkCommitted, guard, guardedAfter, noteChecked } from '../check/check.ts';
import { validate } from '../check/validate.ts';
import { buildMoves, type Ahead } from './build-moves.ts';
import { closeJournal, reconcile, type Move } from './journal.ts';
import { moveBranches, prepareToMove, type Landing } from './move-branches.ts';
import { describePlan, guardMergedTrees, outlookOf, planLanding, type RepoPlan } from './plan-landing.ts';

/** Other repoyokes wait their turn, so only a person or another tool can move a branch under a landing. */
const MOST_ATTEMPTS = 5;

/**
 * The one landing, of one task or of several with the same repos. Every repo is checked and every commit built before the
 * first branch moves. A task that cannot follow those before it, as in a conflict, is left out of the result.
 */
export function landTogether(tasks: OpenTask[]): Promise<Map<OpenTask, LandingPlan[]>> {
  return inTurn(tasks[0]!, () => landWithRetries(tasks));
}

async function landWithRetries(tasks: OpenTask[]): Promise<Map<OpenTask, LandingPlan[]>> {
  for (let attempt = 1; ; attempt++) {
    const landings = await planInOrder(tasks);
    if (await validateIfStale(landings)) {
      if (attempt <= MOST_ATTEMPTS) continue;
      throw new RepoyokeError('refused', `The branches that ${tasks[0]!.id} lands on keep moving.`);
    }

    const described = new Map<OpenTask, LandingPlan[]>();
    const ahead: Ahead = { tips: new Map(), results: {} };
    for (const landing of landings) {
      const { task, plans, moves: pending } = landing;
      described.set(task, await mapConcurrently(plans, describePlan));
      const due = plans.filter(({ action }) => action !== 'nothing');
      if (landings.length > 1 || !stillCurrent(pending, due)) landing.moves = await buildMoves(task, plans, ahead);
    }
    const ways = await prepareToMove(landings);
    try {
      await moveBranches(tasks[0]!, ways);
    } catch (error) {
      if (attempt < MOST_ATTEMPTS) continue;
      for (const { task } of landings) await reconcile(task);
      throw error;
    }
    for (const { task } of landings) closeJournal(task);
    return described;
  }
}

/** Each landing's `moves` are those that an earlier attempt left pending. */
async function planInOrder(tasks: OpenTask[]): Promise<Landing[]> {
  const landings: Landing[] = [];
  for (const task of tasks) {
    try {
      task.throwIfInterrupted();
      const moves = await reconcile(task);
      const plans = await planChecked(task, landings.at(-1)?.plans);
      await guardMergedTrees(task, plans);
      landings.push({ task, plans, moves });
    } catch (error) {
      if (landings.length === 0) throw error;
    }
  }
  return landings;
}

/** A person may have committed while the landing waited its turn, and only what the guards have seen may land. */
async function planChecked(task: OpenTask, after: RepoPlan[] | undefined): Promise<RepoPlan[]> {
  for (;;) {
    const plans = await planLanding(task, after);
    if (plans.every(({ repo, tip }) => !task.delivers(repo) || tip.tree === repo.record.tree)) return plans;
    task.forget();
    await checkCommitted(task);
  }
}

/** True if the validations had to run, in which time anything may have moved. */
async function validateIfStale(landings: Landing[]): Promise<boolean> {
  if (landings.every(({ plans }) => plans.every(({ action }) => action === 'nothing'))) return false;
  const { task, plans } = landings.at(-1)!;
  const others = landings.slice(0, -1).map((landing) => landing.task);
  const [now, then] = await Promise.all([landings[0]!.plans, plans].map((of) => mapConcurrently(of, outlookOf)));
  const outlooks = then!.map((outlook, position) => ({ ...outlook, before: now![position]!.before }));
  if (!(await guardedAfter(task, () => validate(task, outlooks, others)))) return false;
  await guard(task);
  await noteChecked(task);
  return true;
}

/** An interrupted fast-forward can be completed only with the very same commit. */
function stillCurrent(pending: Move[], due: RepoPlan[]): boolean {
  const fits = (move: Move, plan?: RepoPlan): boolean =>
    plan?.repo.name === move.repo && plan.commit === move.from && plan.tip.commit === move.tip;
  return pending.length === due.length && pending.every((move, position) => fits(move, due[position]));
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
