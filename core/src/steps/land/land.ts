import type { LandingPlan } from '../../contract/project.ts';
import { asRepoyokeError, RepoyokeError } from '../../errors.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { didYouMean } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { forgetRequest } from '../../task/request.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { checkCommitted } from '../check/check.ts';
import { commit } from '../commit/commit.ts';
import { refuseIfInTheWay } from './destination.ts';
import { reconcile } from './journal.ts';
import { landTogether } from './land-together.ts';
import { describePlan, guardMergedTrees, planLanding } from './plan-landing.ts';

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

/** Checks the committed work and lands it, at once or with the task's queue. */
export async function land(task: OpenTask, { dryRun = false } = {}): Promise<LandingPlan[]> {
  await reconcile(task);
  await checkCommitted(task);
  try {
    if (dryRun) return await rehearse(task);
    return task.queue?.takes(task) ? await task.queue.land(task) : (await landTogether([task])).get(task)!;
  } catch (error) {
    throw withProgress(task, asRepoyokeError(error));
  }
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
