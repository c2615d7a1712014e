import { displayPath } from '@repoyoke/core';
import type { RoomPlanRequest } from '@repoyoke/core';
import { detectInstallers, INSTALLERS } from '@repoyoke/ecosystems';
import { expectsHooks } from './hooks/managers.ts';
import { chooseInstallers, install, lacksLockfile } from './install.ts';
import type { Job } from './job.ts';
import { linkGoModules } from './links/go-work.ts';
import { layLibraries } from './links/overlay.ts';
import { planLinks } from './links/plan.ts';
import { ownScripts } from './node/own-scripts.ts';
import { isInputOf } from './run-installer.ts';

// What follows from changed manifests and lockfiles.

/** The lockfiles of most package managers, for an install command of the user's own too. */
const LOCKFILE = /[.-]lock(b|file|\.json|\.yaml)?$|(^|\/)(npm-shrinkwrap\.json|go\.sum|requirements[^/]*\.txt)$/;

export function planRoom({ repo, changes, needs }: RoomPlanRequest): void {
  if (expectsHooks(repo.path)) needs('hooks');
  const { install: step } = repo.setup;
  if (!step || changes.length === 0) return;
  const installers =
    step === true
      ? detectInstallers(repo.path).filter((installer) => !lacksLockfile({ root: repo.path }, installer))
      : INSTALLERS;
  const decidesInstall = (path: string): boolean =>
    (step !== true && LOCKFILE.test(path)) || installers.some((installer) => isInputOf(installer, path));
  if (changes.some(({ rawPath }) => decidesInstall(displayPath(rawPath)))) needs('set-up');
}

/** Installs again in a worktree whose base has brought another lockfile. The build is left, as after any edit. */
export async function refresh(job: Job, changed: string[]): Promise<void> {
  const { install: step } = job.repo.setup;
  if (!step || !changed.some((path) => LOCKFILE.test(path))) return;
  const { edges } = await planLinks(job);
  await linkGoModules(job, edges);
  if (step !== true) await job.run(step);
  for (const installer of await chooseInstallers(job)) {
    if (lacksLockfile(job, installer) || !installer.lockfiles.some((name) => changed.includes(name))) continue;
    if (await install(job, installer)) continue;
    for (const { command, kind } of await ownScripts(job, installer)) if (kind !== 'hooks') await job.run(command);
  }
  await layLibraries(job, edges);
}
