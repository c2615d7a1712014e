import type { CommandSpec } from '@repoyoke/core';
import type { Installer } from '@repoyoke/ecosystems';
import { detectInstallers, readLockfile } from '@repoyoke/ecosystems';
import { existsInside, writeInside } from './files.ts';
import { expectsHooks } from './hooks/managers.ts';
import { changedPaths, failureOf, setupFailure, type Job } from './job.ts';
import { wayToLibrary, type Edge } from './links/edges.ts';
import { installNodePackages } from './node/install.ts';
import { dependenciesOf, ownPackages, readManifest } from './node/manifest.ts';
import { isInputOf, runInstaller } from './run-installer.ts';

/** The detected installers that have something to do here. */
export async function chooseInstallers(job: Job): Promise<Installer[]> {
  const chosen: Installer[] = [];
  for (const installer of job.repo.setup.install === true ? detectInstallers(job.root) : []) {
    const isWanted = !lacksLockfile(job, installer) || (installer.node && (await needsUnlockedPackages(job)));
    if (isWanted && (await isAvailable(job, installer))) chosen.push(installer);
  }
  return chosen;
}

export function lacksLockfile({ root }: Pick<Job, 'root'>, { lockfiles }: Installer): boolean {
  return !lockfiles.some((name) => existsInside(root, name));
}

async function needsUnlockedPackages(job: Job): Promise<boolean> {
  if (job.room?.use === 'hooks' && expectsHooks(job.root)) return true;
  if (job.repo.validate.length === 0 && !buildCommand(job)) return false;
  return (await ownPackages(job.checkout)).some(({ manifest }) => Object.keys(dependenciesOf(manifest)).length > 0);
}

/** A repo may have a lockfile for a part that this user never builds. It matters once the task changes that part. */
async function isAvailable(job: Job, installer: Installer): Promise<boolean> {
  if (await job.context.which(installer.program)) return true;
  const message = `${job.repo.name} was not installed with ${installer.program}, which is not on PATH.`;
  if (await isTouched(job, installer))
    throw setupFailure(message, [`Install it, or give ${job.repo.name} its own "setup.install" in the config.`]);
  job.task.warn(message);
  return false;
}

async function isTouched(job: Job, installer: Installer): Promise<boolean> {
  return (await changedPaths(job)).some((path) => isInputOf(installer, path));
}

export function buildCommand({ repo, root, checkout }: Job): CommandSpec | undefined {
  const { build } = repo.setup;
  if (build !== true) return build || undefined;
  if (!readManifest(checkout)?.scripts?.build) return undefined;
  return [detectInstallers(root).find(({ node }) => node)!.program, 'run', 'build'];
}

/** Only a task that changes them is held to it: a user's own settings, such as a mirror, can fail it on any tree. */
export async function verifyLockfile(job: Job, installer: Installer): Promise<void> {
  if (installer.verify && (await isTouched(job, installer)))
    await runInstaller(job, installer, installer.verify, { fetchesPackages: !installer.install });
}

/** True if the repo's own scripts ran too. */
export async function install(job: Job, installer: Installer, redirects: Edge[] = []): Promise<boolean> {
  if (installer.node)
    return installNodePackages(
      job,
      installer,
      redirects.filter(({ need }) => need.ecosystem === 'node'),
    );
  for (const [path, text] of Object.entries(installer.settings ?? {}))
    if (!existsInside(job.root, path)) writeInside(job.root, path, text);
  for (const edge of installer.redirect ? redirects.filter(({ need }) => need.ecosystem === 'python') : [])
    await runInstaller(job, installer, [...installer.redirect!, wayToLibrary(edge, '.')]);

  const fetch = (): Promise<void> => runInstaller(job, installer, installer.fetch, { fetchesPackages: true });
  if (!installer.fetchIf) await fetch();
  else if (installer.fetchIf.test(readLockfile(job.root, installer) ?? '')) await failureOf(fetch());
  if (installer.install) await runInstaller(job, installer, installer.install);
  return false;
}
