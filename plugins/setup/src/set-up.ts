import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { displayPath } from '@repoyoke/core';
import type { RawPath } from '@repoyoke/core';
import { INSTALLERS } from '@repoyoke/ecosystems';
import type { Installer } from '@repoyoke/ecosystems';
import { provideDependencies, type Dependencies } from './dependencies.ts';
import { fetchHooks, installHookManagers } from './hooks/managers.ts';
import { copyIncludedFiles, findIncludedFiles } from './include.ts';
import { buildCommand, chooseInstallers, install, lacksLockfile, verifyLockfile } from './install.ts';
import { isSetupFailure, tryKeeping, type Job } from './job.ts';
import { restoreBuild, sealBuild } from './kept/build.ts';
import { restoreCache } from './kept/cache.ts';
import type { InstallStore } from './kept/install.ts';
import { dropNote } from './kept/room-notes.ts';
import { linkGoModules } from './links/go-work.ts';
import { layLibraries } from './links/overlay.ts';
import { planLinks, type LinkPlan } from './links/plan.ts';

const LOCKFILES = new Set(INSTALLERS.flatMap(({ lockfiles }) => lockfiles));

interface Setup extends LinkPlan {
  installers: Installer[];
  /** Those of them that have no lockfile. */
  unlocked: Installer[];
  included: RawPath[];
}

/** Copies the included files, installs, links, then builds. */
export async function setUp(job: Job, store: InstallStore | undefined): Promise<void> {
  const included = await findIncludedFiles(job);
  copyIncludedFiles(
    job,
    included.filter((path) => LOCKFILES.has(path)),
  );
  const planned = { ...(await planLinks(job)), included, installers: [], unlocked: [] };
  await linkGoModules(job, planned.edges);
  const installers = await tolerating(job, planned, () => chooseInstallers(job));
  if (!installers) return;
  const setup = { ...planned, installers, unlocked: installers.filter((installer) => lacksLockfile(job, installer)) };

  try {
    const dependencies = await tolerating(job, setup, () => installAll(job, setup, store));
    if (dependencies) await build(job, setup, dependencies);
  } finally {
    for (const name of setup.unlocked.flatMap(({ lockfiles }) => lockfiles))
      rmSync(join(job.root, name), { force: true });
    // A person may accept a build that fails, and the hooks still count.
    if (job.room?.use === 'hooks') await installHookManagers(job);
  }
  if (job.room?.use === 'warm-up') await fetchHooks(job);
}

async function installAll(job: Job, setup: Setup, store: InstallStore | undefined): Promise<Dependencies> {
  const { installers, included, unlocked } = setup;
  // Packages that nobody has pinned do not get to see the included files.
  if (unlocked.length === 0) copyIncludedFiles(job, included);
  const given = job.repo.setup.install;
  if (typeof given !== 'boolean') {
    await restoreCache(job);
    await job.run(given);
  }
  for (const installer of setup.redirects.length > 0 ? [] : installers) await verifyLockfile(job, installer);
  const inCheckout = installers.filter(({ makes }) => makes);
  const dependencies = await provideDependencies(
    job,
    { ...setup, installers: inCheckout, included: included.map(displayPath) },
    store,
  );
  for (const installer of installers) if (!installer.makes) await install(job, installer);
  copyIncludedFiles(job, included);
  return dependencies;
}

/** Runs the repo's own install scripts and its build, unless a room still has what they made. */
async function build(job: Job, setup: Setup, { sealed, wasKept, scripts }: Dependencies): Promise<void> {
  const { repo, room } = job;
  const command = buildCommand(job);
  const installsHooks = room?.use === 'hooks';
  const due = scripts.filter(({ kind }) => installsHooks || kind !== 'hooks');
  const inputs = { install: sealed, included: setup.included.map(displayPath) };
  // A build may have changed the install, and only a seal on that can tell.
  const hasNoInstall = typeof repo.setup.install === 'boolean' && !setup.installers.some(({ makes }) => makes);
  const isKeepable = room && (sealed || hasNoInstall) && (command || due.some(({ kind }) => kind !== 'hooks'));
  const isBuilt =
    isKeepable && (wasKept || hasNoInstall) && (await tryKeeping(job, () => restoreBuild(job, room, inputs)));
  if (room && !isBuilt) dropNote(room, 'build');
  await restoreCache(job);

  const passed = await tolerating(job, setup, async () => {
    for (const script of due) if (!isBuilt || (installsHooks && script.installsHooks)) await job.run(script.command);
    return true;
  });
  if (isBuilt || !passed) return;
  if (command) await job.run(command);
  if (isKeepable) await tryKeeping(job, () => sealBuild(job, room, inputs));
}

/**
 * A task may start where the detected install fails, since it may be the one that mends it. In a room only an install
 * without any lockfile may fail, since nothing says that it ever worked.
 */
async function tolerating<Result>(job: Job, setup: Setup, work: () => Promise<Result>): Promise<Result | undefined> {
  const { task, repo, room } = job;
  const { installers, unlocked, included, edges } = setup;
  const mayFail =
    repo.setup.install === true && (!room || (unlocked.length > 0 && unlocked.length === installers.length));
  try {
    return await work();
  } catch (error) {
    if (!mayFail || !isSetupFailure(error)) throw error;
    const lines = [`${repo.name} is neither installed nor built. ${error.message}`, ...error.hints.slice(0, 1)];
    if (room?.use !== 'warm-up') task.warn(lines.join('\n'));
    copyIncludedFiles(job, included);
    await layLibraries(job, edges);
    return undefined;
  }
}
