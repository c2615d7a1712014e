import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { userPath } from '../../config/locate.ts';
import { settingOf } from '../../git/settings.ts';
import { absolutePathOf } from '../../process/environment.ts';
import { readIfPresent } from '../../support/files.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { commandFailure, runAsStep } from '../../task/repo-command.ts';
import { makeTempFolder } from '../../task/temp-folders.ts';
import { withTrailer } from '../../task/write-commit.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { runGuards } from '../check/guards.ts';

const HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg'];

/**
 * One command for all three, because what a confined command writes to git's folder lasts only as long as it runs.
 * It leaves in `$out` the last hook that ran, the message, and `tidy` unless a hook left a stash behind.
 */
const RUN_HOOKS = `hooks=$1 file=$2 source=$3 out=$4
run() {
  name=$1; shift; printf %s "$name" > "$out/hook"
  git -c core.hooksPath="$hooks" hook run --ignore-missing "$name" -- "$@"
}
stash() { git rev-parse --quiet --verify refs/stash; }
before=$(stash)
run pre-commit && run prepare-commit-msg "$file" "$source" && run commit-msg "$file" && cp "$file" "$out/message"
code=$?
if [ "$(stash)" = "$before" ]; then : > "$out/tidy"; fi
exit $code`;

/** Runs the hooks that `git commit` would run first, with the snapshot staged. Returns the message as they left it. */
export async function runCommitHooks(task: OpenTask, repo: Worktree, message: string): Promise<string> {
  const folder = await hooksFolder(task, repo);
  // Newer gits also take hooks from the config.
  const configured = (await repo.gitConfig())
    .filter(({ key }) => /^hook\..*\.event$/.test(key))
    .map(({ value }) => value);
  const present = HOOKS.filter((name) => existsSync(join(folder, name)) || configured.includes(name));
  if (present.length === 0) return message;

  const snapshot = await repo.snapshots.take();
  repo.snapshots.adopt(snapshot);
  const file = join(repo.gitDir, 'COMMIT_EDITMSG');
  writeFileSync(file, withTrailer(task, message));
  const out = makeTempFolder(task);
  repo.record.before_hooks = snapshot.tree;
  task.save();
  const run = await runAsStep(task, repo, 'hook', {
    spec: ['sh', '-c', RUN_HOOKS, 'sh', folder, file, repo.operation() === 'merge' ? 'merge' : 'message', out],
    shown: present.join(', '),
    env: { GIT_EDITOR: ':', PATH: absolutePathOf(task.env) },
    log: task.logFile(`hooks-${repo.name}`),
    access: { stateFolders: [out] },
  });
  if (existsSync(join(out, 'tidy'))) delete repo.record.before_hooks;
  if (run.passed) return readFileSync(join(out, 'message'), 'utf8');

  // Otherwise what a person does next would count as the hook's doing.
  await runGuards(task);
  const last = readIfPresent(join(out, 'hook'));
  const command = HOOKS.find((name) => name === last) ?? run.command;
  throw commandFailure(task, command === 'commit-msg' ? 'message' : 'hook', [{ ...run, command }]);
}

/** A relative `core.hooksPath` is taken from the user's checkout, never from the copy that the agent can write. */
async function hooksFolder(task: OpenTask, repo: Worktree): Promise<string> {
  const configured = settingOf(await repo.gitConfig(), 'core.hookspath');
  return configured ? userPath(configured, repo.source, task.runtime.env) : join(repo.commonDir, 'hooks');
}
