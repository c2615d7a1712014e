import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Environment, PluginContext, SetupRequest } from '@repoyoke/core';
import { withGitSettings } from '@repoyoke/core/helpers';
import { existsInside } from '../files.ts';
import { PRE_COMMIT_CONFIG } from './managers.ts';

const SWITCHES = { HUSKY: '0', HUSKY_SKIP_INSTALL: '1', SKIP_INSTALL_SIMPLE_GIT_HOOKS: '1' };

/**
 * Stands in for git. pre-commit refuses to install under a hooks path, and otherwise writes to the common git folder.
 * So a program that asks the first question hears that there is none, and is then given the scratch folder.
 */
const GIT_FOR_PRE_COMMIT = `#!/bin/sh
asked="$REPOYOKE_SCRATCH/asked-$PPID"
case "$*" in
  'config core.hooksPath') : > "$asked"; exit 1 ;;
  *'rev-parse --git-common-dir') if [ -e "$asked" ]; then echo "$REPOYOKE_SCRATCH/common"; exit; fi ;;
esac
exec "$REPOYOKE_GIT" "$@"
`;

/**
 * All worktrees of a repo share its hooks, and hooks installed from a task break when the task is gone. Installers
 * that have a switch are turned off. Those that ask git where hooks go are sent to a scratch folder.
 */
export function withoutHookInstalls(request: SetupRequest, context: PluginContext<unknown>): SetupRequest['run'] {
  const { task, repo } = request;
  async function divert(): Promise<{ scratch: string; env: Environment }> {
    const scratch = task.makeTempFolder();
    const env = { ...SWITCHES, ...withGitSettings(task.env, { 'core.hooksPath': join(scratch, 'common/hooks') }) };
    mkdirSync(join(scratch, 'common/hooks'), { recursive: true });
    if (!existsInside(repo.path, PRE_COMMIT_CONFIG)) return { scratch, env };
    writeFileSync(join(scratch, 'git'), GIT_FOR_PRE_COMMIT, { mode: 0o755 });
    const standIn = {
      REPOYOKE_SCRATCH: scratch,
      REPOYOKE_GIT: (await context.which('git'))!,
      PATH: scratch + delimiter + task.env.PATH,
    };
    return { scratch, env: { ...env, ...standIn } };
  }

  // A step that sees the registries' credentials installs no hooks, and must not meet a program that a script left.
  return async (command, options = {}) => {
    if (options.fetchesPackages) return request.run(command, options);
    const { scratch, env } = await divert();
    return request.run(command, { ...options, env: { ...env, ...options.env }, stateFolders: [scratch] });
  };
}
