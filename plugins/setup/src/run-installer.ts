import { basename } from 'node:path';
import type { Access } from '@repoyoke/core';
import { showCommand } from '@repoyoke/core/helpers';
import type { Argv, Installer } from '@repoyoke/ecosystems';
import { existsInside } from './files.ts';
import { changedPaths, failureOf, setupFailure, type Job } from './job.ts';

/** After the cause of a failure, npm prints the whole help of the command. */
const NPM_USAGE = /^npm (error|ERR!) (Clean install a project|Usage:)/;

/** Runs one step of an install. A failure that comes from a lockfile which lags behind its manifest says so. */
export async function runInstaller(
  job: Job,
  installer: Installer,
  command: Argv,
  access: Partial<Access> = {},
): Promise<void> {
  const { task, repo } = job;
  // Most package managers would leave out what the build and the tests need.
  const env = { ...installer.env, ...(task.env.NODE_ENV === 'production' && { NODE_ENV: undefined }) };
  const failure = await failureOf(job.run(command, { ...access, env, outputEnd: NPM_USAGE }));
  if (!failure) return;

  const lockfile = installer.lockfiles.find((name) => existsInside(job.root, name));
  const isAhead =
    installer.outdated.test(failure.message) ||
    (command === installer.fetch && (await changesManifestAlone(job, installer)));
  if (!lockfile || !isAhead) throw failure;
  const output = failure.message.split('\n').slice(1);
  throw setupFailure([`${repo.label(installer.manifest)} does not install from ${lockfile}.`, ...output].join('\n'), [
    `To bring the lockfile up to date: ${showCommand(['cd', repo.path])} && ${installer.mend}`,
  ]);
}

async function changesManifestAlone(job: Job, { manifest, lockfiles }: Installer): Promise<boolean> {
  const names = (await changedPaths(job)).map((path) => basename(path));
  return names.includes(manifest) && !lockfiles.some((name) => names.includes(name));
}

export function isInputOf({ manifest, lockfiles }: Installer, path: string): boolean {
  return [manifest, ...lockfiles, ...(manifest === 'package.json' ? ['pnpm-workspace.yaml'] : [])].includes(
    basename(path),
  );
}
