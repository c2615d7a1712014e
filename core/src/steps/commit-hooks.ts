import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { userPath } from '../config/locate.ts';
import type { CommandRun } from '../contract/report.ts';
import { settingOf } from '../git/settings.ts';
import type { OpenTask } from '../task/open-task.ts';
import { commandFailure, runAsStep } from '../task/run-command.ts';
import type { Worktree } from '../task/worktree.ts';
import { withTrailer } from './write-commit.ts';
import { runGuards, watchNextRun } from './guards.ts';

const HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg'] as const;

/** Runs the hooks that `git commit` would run first, with the snapshot staged. Returns the message as they left it. */
export async function runCommitHooks(task: OpenTask, repo: Worktree, message: string): Promise<string> {
  const folder = await hooksFolder(task, repo);
  // Newer gits also take hooks from the config.
  const configured = (await repo.gitConfig())
    .filter(({ key }) => /^hook\..*\.event$/.test(key))
    .map(({ value }) => value);
  const present = HOOKS.filter((name) => existsSync(join(folder, name)) || configured.includes(name));
  if (present.length === 0) return message;

  repo.snapshots.adopt(await repo.snapshots.take());
  // What a confined hook writes to git's folder is dropped, but some hooks look for the message there.
  const messageFolder = task.makeTempFolder();
  const file = join(messageFolder, 'COMMIT_EDITMSG');
  for (const path of [file, join(repo.gitDir, 'COMMIT_EDITMSG')]) writeFileSync(path, withTrailer(task, message));
  const argsOf = { 'pre-commit': [], 'prepare-commit-msg': [file, 'message'], 'commit-msg': [file] };
  await watchNextRun(task);
  let failed: CommandRun | undefined;
  try {
    for (const name of present) {
      const run = await runAsStep(task, repo, 'hook', {
        spec: ['git', '-c', `core.hooksPath=${folder}`, 'hook', 'run', '--ignore-missing', name, '--', ...argsOf[name]],
        shown: name,
        env: { GIT_EDITOR: ':' },
        log: task.logFile(`${name}-${repo.name}`),
        confineAs: 'hook',
        stateFolders: [messageFolder],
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
