import type { CommandRun } from '../../contract/report.ts';
import type { Link } from '../../contract/task.ts';
import { trustIn } from '../../git/settings.ts';
import { findLinks, inLinkOrder } from '../../task/links.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { setupRequest } from '../../task/repo-command.ts';
import { holdsOnlyBaseCode } from '../../task/run-in-task.ts';
import { makeLayoutLinks } from '../../worktree/layout.ts';
import { Worktree } from '../../worktree/worktree.ts';
import { warnOfFailedSetup } from './refresh.ts';
import { noteChanges, noteStart, noteUntracked } from './setup-output.ts';

/** Runs the `setupWorktree` taps in these repos, then notes what they left, so that it is never taken for work. */
export async function setUp(task: OpenTask, repos: readonly Worktree[], { mustPass = true } = {}): Promise<void> {
  if (repos.length === 0) return;
  // One repo's build may write into another, so all are looked at, before the first starts and after the last ends.
  await task.eachRepo(noteStart);
  makeLayoutLinks(task.folder, task.repos);
  const finished = new Set<Worktree>();
  try {
    task.record.links = await findLinks(task, task.site);
    await inLinkOrder(repos, task.record.links, async (repo, links) => {
      await task.timed('setup', repo, () => setUpOne(task, repo, links, mustPass));
      finished.add(repo);
    });
  } finally {
    for (const repo of task.repos) if (!finished.has(repo)) repo.forgetFiles();
    await task.eachRepo(async (repo) => {
      // The user's own set-up may install a filter, as `git lfs install` does.
      if (!task.record.unchecked_run) repo.record.trust = trustIn(await repo.gitConfig());
      await noteChanges(task, repo);
      if (finished.has(repo)) Object.assign(repo.record, { stage: 'ready', set_up_for: repo.base, setup: repo.setup });
    });
    task.save();
  }
}

async function setUpOne(task: OpenTask, repo: Worktree, links: Link[], mustPass: boolean): Promise<void> {
  const { hooks, record } = task;
  const request = { task: task.view, repo: repo.view };
  await hooks.captureBaseline.promise({ ...request, moment: 'before-setup' });
  record.setup = record.setup.filter((run) => run.repo !== repo.name);
  const runs: CommandRun[] = [];
  try {
    await hooks.setupWorktree.promise(
      setupRequest(task, repo, { links, runs, log: task.logFile(`setup-${repo.name}`) }),
    );
  } catch (error) {
    // On an agent's code, a step that needs more than the confinement gives could never pass. The validations decide.
    const failed = runs.find(({ passed }) => !passed);
    if (!failed || (mustPass && (await holdsOnlyBaseCode(task)))) throw error;
    warnOfFailedSetup(task, repo, failed);
  } finally {
    record.setup.push(...runs);
    // A tap may have written files by itself.
    repo.forgetFiles();
    await noteUntracked(repo);
  }
  await hooks.captureBaseline.promise({ ...request, moment: 'after-setup' });
}
