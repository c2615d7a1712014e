import { join } from 'node:path';
import type { Environment } from '../../contract/agent.ts';
import type { CommandSpec } from '../../contract/config.ts';
import type { CommandRun } from '../../contract/report.ts';
import { RepoyokeError } from '../../errors.ts';
import { gitFolderOf } from '../../git/git-folders.ts';
import { displayPath } from '../../git/paths.ts';
import { hasCommit, readHead } from '../../git/refs.ts';
import { SUBMODULE_MODE } from '../../git/trees.ts';
import { showCommand } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { runAsStep } from '../../task/repo-command.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { noteChanges, noteFreshStart, noteUntracked } from './setup-output.ts';

// What set-up made goes stale when the base moves, and validations would then test something else than what lands.

/** Updating a submodule writes to `.git` under a config that the agent could reach, so it is left to a person. */
export async function refuseStaleSubmodules(task: OpenTask, repo: Worktree): Promise<void> {
  if (repo.record.set_up_for === repo.base) return;
  const tracked = await repo.snapshots.tracked();
  for (const rawPath of tracked.withMode(SUBMODULE_MODE)) {
    const path = displayPath(rawPath);
    const folder = join(repo.path, path);
    if (!gitFolderOf(folder) || (await readHead(task.runtime.git(folder))).commit === tracked.get(rawPath)!.id)
      continue;
    throw new RepoyokeError('refused', `The submodule ${repo.label(path)} is not at the commit that would land.`, {
      hints: [
        showCommand(['git', '-C', repo.path, 'submodule', 'update', '--recursive']),
        `repoyoke resume ${task.id}`,
      ],
    });
  }
}

/** Lets plugins install what the base has gained. It is tried once for each base. */
export async function refreshSetup(task: OpenTask, repo: Worktree): Promise<void> {
  const { set_up_for: earlier } = repo.record;
  if (earlier === repo.base) return;
  const changed = (await hasCommit(repo.git, earlier))
    ? (await repo.history.diff(earlier, repo.base)).map(({ rawPath }) => rawPath)
    : [...(await repo.snapshots.tracked()).paths()];
  await task.hooks.refreshWorktree.promise({
    task: task.view,
    repo: repo.view,
    checkout: repo.checkout,
    site: task.site,
    changed: changed.map(displayPath),
    run: (spec, options) => runAsSetup(task, repo, spec, options?.env),
  });
  repo.record.set_up_for = repo.base;
}

/**
 * The worktree now holds the agent's code, so the command is confined and guarded as a validation is. One that needs
 * more than that could never pass, so a failure is left for the validations to judge.
 */
async function runAsSetup(task: OpenTask, repo: Worktree, spec: CommandSpec, env?: Environment): Promise<void> {
  await noteFreshStart(repo);
  const log = task.logFile(`refresh-${repo.name}`);
  const run = await runAsStep(task, repo, 'setup', { spec, log, env });
  task.record.setup.push(run);
  await noteUntracked(repo);
  await noteChanges(task, repo);
  if (!run.passed) warnOfFailedSetup(task, repo, run);
}

export function warnOfFailedSetup(task: OpenTask, repo: Worktree, run: CommandRun): void {
  const where = run.confined ? ' in the sandbox' : '';
  task.warn(
    `${repo.name}: ${run.command} failed${where} (${run.log}). If a validation needs it, run it in ${repo.path}.`,
  );
}
