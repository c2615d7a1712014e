import { noteProject } from '../../config/known-projects.ts';
import { chooseProducts } from '../../config/resolve.ts';
import type { RepoConfig } from '../../contract/config.ts';
import { isRepoyokeError, RepoyokeError } from '../../errors.ts';
import { claimPorts } from '../../store/ports.ts';
import type { RepoRecord } from '../../store/record.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import { transitions } from '../../task/lifecycle.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { removeLayout } from '../../worktree/layout.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { createWorktree, undoWorktree } from './create-worktree.ts';
import { planRepos } from './plan-repos.ts';
import { setUp } from './set-up.ts';

/**
 * Worktrees in every repo or in none, then set-up. It does only what is still missing. Unless set-up `mustPass`, a
 * failed step is left for the agent to mend.
 */
export async function prepare(task: OpenTask, { mustPass = true } = {}): Promise<void> {
  const { record, runtime } = task;
  const plans = task.repos.length === 0 ? await planTask(task) : [];
  record.port ??= await claimPorts(runtime.store, task.id);
  await complete(task, plans, mustPass);
  task.mark('prepared');
}

/** Gives the task a declared repo that it was started without. */
export async function addRepo(task: OpenTask, name: string): Promise<void> {
  const { record, runtime } = task;
  const configs = chooseProducts(runtime.config, [name]).filter(() => !task.repos.some((repo) => repo.name === name));
  if (configs.length > 0 && record.flat) {
    throw new RepoyokeError('refused', `${task.id} was prepared without products, so its folder has no room for one.`, {
      hints: ['Land it, and start a new task.'],
    });
  }
  const added = configs.length > 0 ? await planRepos(task, configs) : [];
  const position = ({ name: other }: Pick<RepoConfig, 'name'>): number =>
    runtime.config.repos.findIndex((repo) => repo.name === other);
  const products = [...record.repos.slice(0, -1), ...added].sort((a, b) => position(a) - position(b));
  task.setRepos([...products, task.project.record]);
  record.products = products.map((repo) => repo.name);
  task.save();
  await complete(task, added, true);
}

async function planTask(task: OpenTask): Promise<RepoRecord[]> {
  const { config } = task.runtime;
  try {
    const plans = await planRepos(task, [...chooseProducts(config, task.record.products), config.project]);
    task.setRepos(plans);
    task.save();
    for (const { commonDir } of task.products) noteProject(commonDir, config);
    return plans;
  } catch (error) {
    withdrawIfRefused(task, error);
    throw error;
  }
}

/** After a refusal there is nothing to resume, so no task is left behind. */
export function withdrawIfRefused(task: OpenTask, error: unknown): void {
  if (!isRepoyokeError(error) || error.kind === 'unexpected') return;
  task.setRepos([]);
  transitions.withdrawn(task.record);
  task.runtime.store.withdraw(task.id);
}

/** `plans` are of the repos that this command has just planned, so that nothing of them can exist yet. */
async function complete(task: OpenTask, plans: readonly RepoRecord[], mustPass: boolean): Promise<void> {
  const isNew = (repo: Worktree): boolean => plans.includes(repo.record);
  const missing = task.repos.filter((repo) => repo.record.stage === 'planned' || !repo.isPresent());
  for (const repo of missing) repo.record.stage = 'planned';
  try {
    await mapConcurrently(missing, (repo) =>
      task.timed('worktree', repo, () => createWorktree(task, repo, isNew(repo))),
    );
  } catch (error) {
    // What cannot be undone now is on record, and the next attempt clears it away.
    await mapConcurrently(task.repos.filter(isNew), (repo) => undoWorktree(task, repo)).catch(() => {});
    removeLayout(task.folder, task.repos);
    if (task.repos.every((repo) => isNew(repo) && !repo.isRegistered())) withdrawIfRefused(task, error);
    throw error;
  }
  task.throwIfInterrupted();
  const isMended = ({ setup, record }: Worktree): boolean =>
    JSON.stringify([setup.install, setup.build]) !== JSON.stringify([record.setup.install, record.setup.build]);
  await setUp(
    task,
    task.repos.filter((repo) => repo.record.stage !== 'ready' || isMended(repo)),
    { mustPass },
  );
}
