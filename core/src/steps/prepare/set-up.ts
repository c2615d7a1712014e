import { trustIn } from '../../git/settings.ts';
import { mapConcurrently } from '../../support/concurrency.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { commandFailure, runInWorktree } from '../../task/run-in-task.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { warnOfFailedSetup } from './refresh.ts';
import { noteChanges, noteStart, noteUntracked } from './setup-output.ts';

type Written = 'nothing' | 'ignored files' | 'anything';

/** Runs the `setupWorktree` taps in these repos, then notes what they left, so that it is never taken for work. */
export async function setUp(task: OpenTask, repos: readonly Worktree[]): Promise<void> {
  if (repos.length === 0) return;
  // One repo's build may write into another, so all are looked at, before the first starts and after the last ends.
  await task.eachRepo(noteStart);
  /** Has no entry for a repo whose set-up failed. */
  const written = new Map<Worktree, Written>();
  try {
    await mapConcurrently(repos, async (repo) =>
      written.set(repo, await task.timed('setup', repo, () => setUpOne(task, repo))),
    );
  } finally {
    // An install can take minutes, in which the user may have changed any repo's git config.
    if (task.record.setup.length > 0) task.forget();
    const sourcesMayHaveChanged = repos.some((repo) => (written.get(repo) ?? 'anything') === 'anything');
    await task.eachRepo(async (repo) => {
      if (sourcesMayHaveChanged) repo.forgetFiles();
      // The user's own set-up may install a filter, as `git lfs install` does.
      if (!task.record.unchecked_run) repo.record.trust = trustIn(await repo.gitConfig());
      await noteChanges(task, repo, sourcesMayHaveChanged);
      if (written.has(repo)) Object.assign(repo.record, { stage: 'ready', set_up_for: repo.base });
    });
    task.save();
  }
}

async function setUpOne(task: OpenTask, repo: Worktree): Promise<Written> {
  await task.hooks.captureBaseline.promise({ task, repo, moment: 'before-setup' });
  let written: Written = 'anything';
  try {
    written = await runTaps(task, repo);
  } catch (error) {
    // One that needs more than the sandbox gives could never pass.
    const failed = task.record.setup.find((run) => run.repo === repo.name && run.confined && !run.passed);
    if (!failed) throw error;
    warnOfFailedSetup(task, repo, failed);
  } finally {
    if (written !== 'nothing') repo.forgetFiles();
    await noteUntracked(repo);
  }
  await task.hooks.captureBaseline.promise({ task, repo, moment: 'after-setup' });
  return written;
}

async function runTaps(task: OpenTask, repo: Worktree): Promise<Written> {
  const { hooks, record } = task;
  record.setup = record.setup.filter((run) => run.repo !== repo.name);
  const assurances: Written[] = [];
  await hooks.setupWorktree.promise({
    task,
    repo,
    wroteOnly: (what) => void assurances.push(what),
    async run(spec, { env } = {}) {
      // A worktree that is made again starts from its branch, which may hold the agent's code by now.
      const work = await repo.changesBetween(repo.base, (await repo.tip()).tree);
      const confineAs = work.length > 0 ? 'setup' : undefined;
      const log = task.logFile(`setup-${repo.name}`);
      const run = await runInWorktree(task, repo, { spec, log, env, confineAs }).finally(() => repo.forget());
      record.setup.push(run);
      if (!run.passed) throw commandFailure(task, 'setup', [run]);
    },
  });
  if (assurances.length < hooks.setupWorktree.taps.length) return 'anything';
  return assurances.includes('ignored files') ? 'ignored files' : 'nothing';
}
