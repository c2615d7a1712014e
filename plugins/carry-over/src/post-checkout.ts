import { accessSync, constants, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isRepoyokeError } from '@repoyoke/core';
import type { PluginContext, SetupRequest } from '@repoyoke/core';
import { settingOf, statSignature, userPath } from '@repoyoke/core/helpers';

/** Git LFS installs this hook in every repo, for locked files. The checkout has done without it. */
const ONLY_LFS = /^#!.*\ncommand -v git-lfs .*\ngit lfs post-checkout "\$@"\n*$/;

/** Set-up may run again in one worktree, and a lost worktree may be made again. */
export async function runOncePerWorktree(request: SetupRequest, context: PluginContext): Promise<void> {
  const ranIn = request.task.storage<string>(`carry-over.post-checkout.${request.repo.name}`);
  const worktree = statSignature(join(request.repo.path, '.git'));
  if (ranIn.read() !== worktree && (await runPostCheckout(request, context))) ranIn.write(worktree);
}

/** Runs the hook as `git worktree add` does. False if there is none. */
export async function runPostCheckout({ task, repo, run }: SetupRequest, { env }: PluginContext): Promise<boolean> {
  const config = await repo.gitConfig();
  const configured = settingOf(config, 'core.hookspath');
  const folder = configured ? userPath(configured, repo.source, env) : join(repo.commonDir, 'hooks');
  const isInConfig = config.some(({ key, value }) => /^hook\..*\.event$/.test(key) && value === 'post-checkout');
  if (!isInConfig && !hasHookIn(folder)) return false;

  // Only a room for commit hooks has a copy of them, so the user's own run. Those of husky, in `_`, call the scripts in the folder above.
  const where = ['-c', `core.hooksPath=${folder}`];
  const readable = [basename(folder) === '_' ? dirname(folder) : folder];
  const args = ['0'.repeat(repo.base.length), repo.base, '1'];
  await run(['git', ...where, 'hook', 'run', '--ignore-missing', 'post-checkout', '--', ...args], { readable }).catch(
    (error) => {
      if (!isRepoyokeError(error) || error.kind !== 'command') throw error;
      const cause = error.message.split('\n').slice(1).at(-1) ?? 'It printed nothing.';
      task.warn(`The post-checkout hook of ${repo.name} failed, and the task goes on without it: ${cause}`);
    },
  );
  return true;
}

function hasHookIn(folder: string): boolean {
  const hook = join(folder, 'post-checkout');
  try {
    accessSync(hook, constants.X_OK);
    return !ONLY_LFS.test(readFileSync(hook, 'latin1'));
  } catch {
    return false;
  }
}
