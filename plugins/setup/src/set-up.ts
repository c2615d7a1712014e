import { displayPath } from '@repoyoke/core';
import type { RawPath } from '@repoyoke/core';
import { INSTALLERS } from '@repoyoke/ecosystems';
import type { Installer } from '@repoyoke/ecosystems';
import { provideDependencies, type Dependencies } from './dependencies.ts';
import { installHookManagers } from './hooks/managers.ts';
import { copyIncludedFiles, findIncludedFiles } from './include.ts';
import {
  buildCommand,
  chooseInstallers,
  install,
  lacksLockfile,
  leavingNoLockfile,
  verifyLockfile,
} from './install.ts';
import { isSetupFailure, tryKeeping, type Job } from './job.ts';
import { forgetBuild, restoreBuild, sealBuild } from './kept/build.ts';
import { restoreCache } from './kept/cache.ts';
import type { InstallStore } from './kept/install.ts';
import { linkGoModules } from './links/go-work.ts';
import { planLinks, type LinkPlan } from './links/plan.ts';

const LOCKFILES = new Set(INSTALLERS.flatMap(({ lockfiles }) => lockfiles));

interface Setup extends LinkPlan {
  installers: Installer[];
  included: RawPath[];
  /** The install is of packages that nobody has pinned. */
  isUnlocked: boolean;
}

/** Copies the included files, installs, links, then builds. */
export async function setUp(job: Job, store: InstallStore | undefined): Promise<void> {
  const included = await findIncludedFiles(job);
  copyIncludedFiles(
    job,
    included.filter((path) => LOCKFILES.has(path)),
  );
  const plan = await planLinks(job);
  await linkGoModules(job, plan.edges);
  const installers = await tolerating(job, { included, isUnlocked: false }, () => chooseInstallers(job));
  if (!installers) return;
  const setup = {
    ...plan,
    installers,
    included,
    isUnlocked: installers.some((installer) => lacksLockfile(job, installer)),
  };

  await leavingNoLockfile(job, installers, async () => {
    const dependencies = await tolerating(job, setup, () => installAll(job, setup, store));
    if (dependencies) await build(job, setup, dependencies);
  });
  if (job.room?.use === 'hooks') await installHookManagers(job);
}

async function installAll(job: Job, setup: Setup, store: InstallStore | undefined): Promise<Dependencies> {
  const { installers, included, isUnlocked } = setup;
  // Packages that nobody has pinned do not get to see the included files.
  if (!isUnlocked) copyIncludedFiles(job, included);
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
  if (room && !isBuilt) forgetBuild(room);
  await restoreCache(job);

  const passed = await tolerating(job, setup, async () => {
    for (const script of due) if (!isBuilt || (installsHooks && script.installsHooks)) await job.run(script.command);
    return true;
  });
  if (isBuilt || !passed) return;
  if (command) await job.run(command);
  if (isKeepable) await tryKeeping(job, () => sealBuild(job, room, inputs));
}

/** A task may start where the detected install fails, since it may be the one that mends it. Its room then decides. */
async function tolerating<Result>(
  job: Job,
  setup: Pick<Setup, 'included' | 'isUnlocked'>,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  const { task, repo, room } = job;
  try {
    return await work();
  } catch (error) {
    if (!isSetupFailure(error) || repo.setup.install !== true || (room && !setup.isUnlocked)) throw error;
    if (room?.use !== 'warm-up')
      task.warn(
        [`${repo.name} is neither installed nor built. ${error.message}`, error.hints[0]].filter(Boolean).join('\n'),
      );
    copyIncludedFiles(job, setup.included);
    return undefined;
  }
}
