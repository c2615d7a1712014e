import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { userPath } from '../config/locate.ts';
import type { CommandRun } from '../contract/report.ts';
import { settingOf } from '../git/settings.ts';
import type { OpenTask } from '../task/open-task.ts';
import { commandFailure, runInWorktree } from '../task/run-command.ts';
import type { Worktree } from '../task/worktree.ts';
import { withTrailer } from './write-commit.ts';
import { runGuards, watchNextRun } from './guards.ts';

/** Runs the hooks that `git commit` would run first, with the snapshot staged. Returns the message as they left it. */
export async function runCommitHooks(task: OpenTask, repo: Worktree, message: string): Promise<string> {
  const file = join(repo.gitDir, 'COMMIT_EDITMSG');
  const calls = [['pre-commit'], ['prepare-commit-msg', file, 'message'], ['commit-msg', file]];
  const folder = await hooksFolder(task, repo);
  // Newer gits also take hooks from the config.
  const configured = (await repo.gitConfig())
    .filter(({ key }) => /^hook\..*\.event$/.test(key))
    .map(({ value }) => value);
  const present = calls.filter(([name]) => existsSync(join(folder, name!)) || configured.includes(name!));
  if (present.length === 0) return message;

  repo.snapshots.adopt(await repo.snapshots.take());
  writeFileSync(file, withTrailer(task, message));
  await watchNextRun(task);
  let failed: CommandRun | undefined;
  try {
    for (const [name = '', ...hookArgs] of present) {
      const args = ['-c', `core.hooksPath=${folder}`, 'hook', 'run', '--ignore-missing', name, '--', ...hookArgs];
      const command = { command: 'git', args, env: { GIT_EDITOR: ':' }, confined: false };
      const log = task.logFile(`${name}-${repo.name}`);
      const run = await task.timed(name, repo, () => runInWorktree(task, repo, { command, shown: name, log }), {
        isGood: ({ passed }) => passed,
      });
      if (run.passed) continue;
      failed = run;
      break;
    }
  } finally {
    task.forget();
  }
  if (!failed) return readFileSync(file, 'utf8');
  // Otherwise what a person does next would count as the hook's doing.
  await runGuards(task);
  throw commandFailure(task, failed.command === 'commit-msg' ? 'message' : 'hook', [failed]);
}

/** A relative `core.hooksPath` is taken from the user's checkout, never from the copy that the agent can write. */
async function hooksFolder(task: OpenTask, repo: Worktree): Promise<string> {
  const configured = settingOf(await repo.gitConfig(), 'core.hookspath');
  return configured ? userPath(configured, repo.source, task.runtime.env) : join(repo.commonDir, 'hooks');
}
