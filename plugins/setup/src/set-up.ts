import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { RepoyokeError } from '@repoyoke/core';
import type { CommandSpec, PluginContext, RefreshRequest, RepoRequest, SetupRequest } from '@repoyoke/core';
import { copyIncludedFiles } from './include.ts';
import { detectInstallers } from './installers.ts';
import type { KeptDependencies } from './kept/dependencies.ts';
import { dependenciesOf, readManifest } from './manifest.ts';

/** The lockfiles of most package managers, for an install command of the user's own too. */
const LOCKFILE = /[.-]lock(b|file|\.json|\.yaml)?$|(^|\/)(npm-shrinkwrap\.json|go\.sum|requirements[^/]*\.txt)$/;

const HOOK_INSTALLERS_OFF = { HUSKY: '0', HUSKY_SKIP_INSTALL: '1', SKIP_INSTALL_SIMPLE_GIT_HOOKS: '1' };

/** Copies the included files, installs, then builds. */
export async function setUp(
  request: SetupRequest,
  context: PluginContext<unknown>,
  kept: KeptDependencies,
): Promise<void> {
  const { task, repo } = request;
  const { install, build } = repo.setup;
  const included = await copyIncludedFiles(request);
  const manifest = install === true || build === true ? readManifest(repo) : undefined;
  const { node, others } = detectInstallers(repo.path, manifest);

  const run = async (command: CommandSpec): Promise<void> => {
    await request.run(command, { env: withoutHookInstalls(request) });
  };
  const runDetected = async (command: [string, ...string[]]): Promise<void> => {
    if (!(await context.which(command[0]))) throw missingProgram(command[0], request);
    await run(command);
  };

  if (install === true) {
    if (node) await kept.provide(request, node, included, () => runDetected(node.command));
    for (const { command } of others) await runDetected(command);
  } else if (install) await run(install);

  if (build === true && manifest?.scripts?.build) {
    const lacksDependencies = install === true && !node && Object.keys(dependenciesOf(manifest)).length > 0;
    if (lacksDependencies) task.warn(`${repo.name} has no lockfile, so it was neither installed nor built.`);
    else await runDetected([node?.command[0] ?? 'npm', 'run', 'build']);
  } else if (typeof build !== 'boolean') await run(build);
}

/** Installs again if the base has brought another lockfile. The build is left to the validations, as after any edit. */
export async function refresh(request: RefreshRequest): Promise<void> {
  const { repo, changed } = request;
  const { install } = repo.setup;
  if (!install || !changed.some((path) => LOCKFILE.test(path))) return;
  const { node, others } = detectInstallers(repo.path, install === true ? readManifest(repo) : undefined);
  const outdated = [...(node ? [node] : []), ...others].filter(({ lockfiles }) =>
    lockfiles.some((name) => changed.includes(name)),
  );
  for (const command of install === true ? outdated.map((installer) => installer.command) : [install])
    await request.run(command, { env: withoutHookInstalls(request) });
}

/**
 * All worktrees of a repo share its hooks, and hooks installed from a task break when the task is gone. Installers
 * that have a switch are turned off. Those that ask git where hooks go, as lefthook does, are sent to a scratch folder.
 */
function withoutHookInstalls({ task, repo }: RepoRequest): Record<string, string> {
  const scratch = join(task.stateFolder, 'setup-hooks', repo.name);
  mkdirSync(scratch, { recursive: true });
  const next = Number(task.env.GIT_CONFIG_COUNT ?? 0);
  return {
    ...HOOK_INSTALLERS_OFF,
    GIT_CONFIG_COUNT: String(next + 1),
    [`GIT_CONFIG_KEY_${next}`]: 'core.hooksPath',
    [`GIT_CONFIG_VALUE_${next}`]: scratch,
  };
}

function missingProgram(program: string, { task, repo }: SetupRequest): RepoyokeError {
  return new RepoyokeError('command', `Set-up of ${repo.name} needs ${program}, which is not on PATH.`, {
    reason: 'setup',
    hints: [
      `Install ${program}, then: repoyoke prepare ${task.id}`,
      `Or give ${repo.name} its own commands, or false, under "setup" in the config.`,
    ],
  });
}
