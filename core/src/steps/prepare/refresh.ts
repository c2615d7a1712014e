import type { CommandRun } from '../../contract/report.ts';
import type { Link } from '../../contract/task.ts';
import { displayPath } from '../../git/paths.ts';
import { hasCommit } from '../../git/refs.ts';
import { findLinks, inLinkOrder } from '../../task/links.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { setupRequest } from '../../task/repo-command.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { noteChanges, noteFreshStart, noteUntracked } from './setup-output.ts';

/** Lets plugins bring each worktree's install up to its base, for the agent and for people. It is tried once for each base. */
export async function refreshSetup(task: OpenTask): Promise<void> {
  const stale = task.repos.filter((repo) => repo.record.set_up_for !== repo.base && !repo.operation());
  if (stale.length === 0) return;
  await inLinkOrder(stale, await findLinks(task, task.site), (repo, links) => refreshOne(task, repo, links));
}

async function refreshOne(task: OpenTask, repo: Worktree, links: Link[]): Promise<void> {
  const { set_up_for: earlier } = repo.record;
  const changed = (await hasCommit(repo.git, earlier))
    ? (await repo.history.diff(earlier, repo.base)).map(({ rawPath }) => rawPath)
    : [...(await repo.snapshots.tracked()).paths()];
  const runs: CommandRun[] = [];
  const request = setupRequest(task, repo, { links, runs, log: task.logFile(`refresh-${repo.name}`) });
  await noteFreshStart(repo);
  try {
    await task.hooks.refreshWorktree.promise({ ...request, changed: changed.map(displayPath) });
  } catch (error) {
    const failed = runs.find(({ passed }) => !passed);
    if (!failed) throw error;
    warnOfFailedSetup(task, repo, failed);
  } finally {
    task.record.setup.push(...runs);
    repo.forgetFiles();
    await noteUntracked(repo);
    await noteChanges(task, repo);
  }
  repo.record.set_up_for = repo.base;
}

export function warnOfFailedSetup(task: OpenTask, repo: Worktree, run: CommandRun): void {
  const where = run.confined ? ' in the sandbox' : '';
  task.warn(`${repo.name}: ${run.command} failed${where} (${run.log}). If your work needs it, run it in ${repo.path}.`);
}
