import type { RawPath } from '../../contract/git.ts';
import type { TaskReport } from '../../contract/report.ts';
import { contains, updateRefs } from '../../git/refs.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { recordEvidence } from '../../task/evidence.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { reportOf } from '../../task/report.ts';
import { taskMessage, writeCommit, writeRecordBlobs } from '../../task/write-commit.ts';
import type { Move } from './journal.ts';
import type { RepoPlan } from './plan-landing.ts';

/** Keeps a built commit from `git gc` until its branch has it. */
export function landingPin(id: string): string {
  return `refs/repoyoke/landing/${id}`;
}

/** What the tasks that land ahead of this one, in the same moves, have built. */
export interface Ahead {
  /** By repo. */
  tips: Map<string, string>;
  results: Record<RawPath, string>;
}

/**
 * Makes every commit of a task's landing: the products', then the project's, whose result names them. No branch moves.
 * It adds them to `ahead`, for the next task.
 */
export async function buildMoves(task: OpenTask, plans: RepoPlan[], ahead: Ahead): Promise<Move[]> {
  const due = plans
    .filter(({ action }) => action !== 'nothing')
    .map((plan): RepoPlan => {
      const commit = ahead.tips.get(plan.repo.name) ?? plan.commit;
      return {
        ...plan,
        commit,
        action: plan.action === 'fast-forward' && commit !== plan.commit ? 'merge' : plan.action,
      };
    });
  const moves = await mapConcurrently(
    due.filter(({ repo }) => !repo.isProject),
    (plan) => buildMove(task, plan, plan.tree),
  );
  const project = due.find(({ repo }) => repo.isProject);
  if (project) moves.push(await buildProjectMove(task, project, moves, ahead));
  for (const { repo, to } of moves) ahead.tips.set(repo, to);
  return moves;
}

async function buildProjectMove(task: OpenTask, plan: RepoPlan, moves: Move[], { results }: Ahead): Promise<Move> {
  const withFiles = async (tree: string, blobs: Record<RawPath, string>): Promise<string> =>
    Object.keys(blobs).length > 0 ? (await plan.repo.snapshots.withFiles(tree, blobs)).tree : tree;
  const tree = await withFiles(plan.tree, results);
  const files = task.record.records_folder ? await recordEvidence(task, reportOnceLanded(task, moves)) : new Map();
  const own = await writeRecordBlobs(task, files);
  Object.assign(results, own);
  return buildMove(task, { ...plan, tree }, await withFiles(tree, own));
}

/** `tree` is the plan's tree, with the result added in the project. */
async function buildMove(task: OpenTask, plan: RepoPlan, tree: string): Promise<Move> {
  const { repo, branch, commit: from, tip, action } = plan;
  let to = tip.commit;
  if (action === 'squash') {
    const { reworded } = repo.record;
    const message = reworded?.from === taskMessage(task, repo) ? reworded.to : taskMessage(task, repo);
    to = await writeCommit(task, repo, { tree, parents: [from], message });
  }
  if (action === 'merge') {
    const message = `Merge branch '${repo.branch}' into ${branch}\n\n${taskMessage(task, repo)}`;
    to = await writeCommit(task, repo, { tree: plan.tree, parents: [from, tip.commit], message });
  }
  if (action !== 'squash' && tree !== plan.tree) {
    to = await writeCommit(task, repo, { tree, parents: [to], message: `Record the result of ${task.id}` });
  }
  if (to !== tip.commit) await updateRefs(repo.git, [`update ${landingPin(task.id)} ${to}`]);
  return { repo: repo.name, branch, from, to, tip: tip.commit, since: await treeLastDelivered(plan) };
}

/** Once the base has taken that landing in, it is the base that a merge starts from again. */
async function treeLastDelivered({ repo, action }: RepoPlan): Promise<string | undefined> {
  const { landed } = repo.record;
  if (!landed || action === 'keep-branch' || (await contains(repo.sourceGit, repo.base, landed.commit)))
    return undefined;
  return repo.sourceGit.text(['rev-parse', `${landed.tip}^{tree}`]);
}

function reportOnceLanded(task: OpenTask, moves: Move[]): TaskReport {
  const repos = task.record.repos.map((repo) => {
    const move = moves.find((candidate) => candidate.repo === repo.name);
    return move ? { ...repo, landed: { commit: move.to, onto: move.from, tip: move.tip, since: move.since } } : repo;
  });
  return reportOf(task.runtime.store, { ...task.record, repos, step: null });
}
