import type { LandingPlan } from '../../contract/project.ts';
import { RepoyokeError } from '../../errors.ts';
import { displayPath } from '../../git/paths.ts';
import { contains, mergeTrees, type Tip } from '../../git/refs.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { listSome } from '../../support/text.ts';
import { isDelivered, lastLandedTip, refuseIfLandedWasRewritten, withSquashAsParent } from '../../task/delivered.ts';
import { hasLanded } from '../../task/lifecycle.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { refuseIfRewritten } from '../../worktree/base.ts';
import { hasWorkToLand } from '../check/check.ts';
import { askGuards, throwIfBlocked } from '../check/guards.ts';
import { commitOf, type Outlook } from '../check/trees-to-land.ts';
import { readDestination, type Destination } from './destination.ts';

/** What one repo would get. Working it out moves no branch and writes no file. */
export interface RepoPlan extends Destination {
  tip: Tip;
  action: LandingPlan['action'];
  /** The tree that its branch would have. */
  tree: string;
  /** Its integration branch has commits that the task has not taken in, and that are not the task's own landing. */
  behind: boolean;
  conflicts: string[];
}

/** With `after`, as if those plans of another task had been carried out. */
export async function planLanding(task: OpenTask, after?: RepoPlan[]): Promise<RepoPlan[]> {
  const destinations = await task.eachRepo(async (repo) => {
    const earlier = after?.[task.repos.indexOf(repo)];
    if (!earlier) return readDestination(repo);
    return {
      repo,
      branch: earlier.branch,
      checkouts: earlier.checkouts,
      commit: await commitOf(await outlookOf(earlier)),
    };
  });
  const due = await mapConcurrently(destinations, (destination) => isDue(task, destination));
  // The project takes the plan and the result even when all the work is in products.
  const { project, record } = task;
  const delivering = due.includes(true) || hasLanded(record);
  if (!task.scope && record.records_folder && delivering && (due.includes(true) || !project.record.landed))
    due[due.length - 1] = true;

  const plans = await mapConcurrently(destinations, (destination) =>
    planRepo(task, destination, due[destinations.indexOf(destination)]!),
  );
  const conflicts = plans.flatMap((plan) => plan.conflicts);
  if (conflicts.length === 0) return plans;
  throw new RepoyokeError(
    'conflict',
    `${task.id} conflicts with what has landed since it started: ${listSome(conflicts, 20)}.`,
    {
      reason: 'landing',
      hints: [`repoyoke sync ${task.id}`],
    },
  );
}

/** A merge can change a protected file that the task never touched, as when the other side renamed one. */
export async function guardMergedTrees(task: OpenTask, plans: RepoPlan[]): Promise<void> {
  const merges = plans.filter(({ action, behind }) => action !== 'nothing' && behind);
  const findings = await mapConcurrently(merges, async ({ repo, commit: from, tree }) => {
    const changes = await repo.changesBetween(from, tree);
    return askGuards(task, repo, { from, tree, changes, merged: true, stagedOnly: [] });
  });
  task.record.findings = findings.flat();
  throwIfBlocked(task);
}

/** What the validations are to see of a plan. */
export async function outlookOf({ repo, action, commit, tip, tree }: RepoPlan): Promise<Outlook> {
  if (repo.integration === 'branch') return { repo, before: repo.base, tree, from: [tip.commit] };
  if (action === 'nothing') return { repo, before: commit, tree: await repo.history.treeOf(commit), from: [commit] };
  return { repo, before: commit, tree, from: tree === tip.tree ? [tip.commit] : [commit, tip.commit] };
}

export async function describePlan({ repo, action, commit, tree }: RepoPlan): Promise<LandingPlan> {
  const from = action === 'keep-branch' ? repo.base : commit;
  const files = action === 'nothing' ? 0 : (await repo.changesBetween(from, tree)).length;
  return { repo: repo.name, integration_branch: repo.integrationBranch, action, files };
}

async function isDue(task: OpenTask, { repo, commit }: Destination): Promise<boolean> {
  if (!task.delivers(repo)) return false;
  const tip = await repo.tip();
  if (repo.integration === 'branch') return hasWorkToLand(repo);
  if (repo.record.landed && !(await lastLandedTip(repo, commit))) task.mark('landingTakenBack', repo.record);
  return !(await isDelivered(repo, tip, commit));
}

async function planRepo(task: OpenTask, destination: Destination, due: boolean): Promise<RepoPlan> {
  const { repo, commit } = destination;
  const tip = await repo.tip();
  const isOwnLanding = repo.record.landed !== null && (await contains(repo.sourceGit, tip.commit, commit));
  const moved = repo.integration !== 'branch' && commit !== repo.base && !isOwnLanding;
  const plan = {
    ...destination,
    tip,
    tree: tip.tree,
    behind: moved && repo.record.landed?.tip !== tip.commit,
    conflicts: [],
  };
  if (!due) return { ...plan, action: 'nothing' };
  if (repo.integration === 'branch') return { ...plan, action: 'keep-branch' };
  await refuseIfLandedWasRewritten(task.id, repo, tip);
  // After a sync, a fast-forward would put the branch's own history on a second parent.
  const isAhead = async (): Promise<boolean> => !moved && repo.history.continues(tip.commit, commit);
  const action = repo.integration === 'squash' ? 'squash' : (await isAhead()) ? 'fast-forward' : 'merge';
  if (!moved) return { ...plan, action };

  await refuseIfRewritten(task.id, repo, commit);
  // From the user's repo, so that the task's own .gitattributes cannot choose how conflicts are settled.
  const { tree, conflicts, clean } = await mergeTrees(
    repo.sourceGit,
    await withSquashAsParent(task, repo, commit),
    tip.commit,
  );
  const paths = clean ? [] : conflicts.length > 0 ? conflicts.map(displayPath) : ['(a renamed folder)'];
  return { ...plan, action, tree, conflicts: paths.map((path) => repo.label(path)) };
}
