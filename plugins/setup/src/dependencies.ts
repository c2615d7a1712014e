import type { Installer } from '@repoyoke/ecosystems';
import { listStrangers, writeInside } from './files.ts';
import { install, lacksLockfile } from './install.ts';
import { tryKeeping, type Job } from './job.ts';
import { keep, type Install, type InstallStore, type Parts } from './kept/install.ts';
import { installKey } from './kept/key.ts';
import { relocate } from './kept/relocate.ts';
import { dropBytecode } from './kept/seal.ts';
import { layLibraries, liftOff } from './links/overlay.ts';
import type { LinkPlan } from './links/plan.ts';
import { ownScripts, type OwnScript } from './node/own-scripts.ts';

export interface Order extends LinkPlan {
  /** Those that install into the checkout. */
  installers: Installer[];
  included: string[];
}

export interface Dependencies {
  /** Undefined if the install cannot be kept. */
  sealed?: Install;
  wasKept: boolean;
  /** The repo's own scripts that are still to run. */
  scripts: OwnScript[];
}

/** Gives a checkout its dependencies and its libraries, the cheapest way that is sure to equal an install. */
export async function provideDependencies(
  job: Job,
  order: Order,
  store: InstallStore | undefined,
): Promise<Dependencies> {
  const all = (await Promise.all(order.installers.map((installer) => ownScripts(job, installer)))).flat();
  // Patches belong to the install, unless they have their turn among other scripts.
  const patches = all.some(({ kind }) => kind === 'other') ? [] : all.filter(({ kind }) => kind === 'patches');
  const scripts = all.filter((script) => !patches.includes(script));
  const key = store && (await tryKeeping(job, () => keyOf(job, order)));

  async function installAnew(): Promise<{ parts?: Parts; ranScripts: boolean }> {
    const before = key && (await listStrangers(job.checkout)).untracked;
    let ranScripts = false;
    for (const installer of order.installers) if (await install(job, installer, order.redirects)) ranScripts = true;
    if (!ranScripts) for (const { command } of patches) await job.run(command);
    if (!before || (ranScripts && scripts.some(({ kind }) => kind === 'other'))) return { ranScripts };
    return { ranScripts, parts: await tryKeeping(job, () => findInstalled(job, order, store, before)) };
  }

  async function obtain(): Promise<Dependencies> {
    const kept = key ? await tryKeeping(job, () => store.take(job, key)) : undefined;
    const { parts, ranScripts } = kept ? { parts: adopt(job, kept), ranScripts: false } : await installAnew();
    const overlay = await layLibraries(job, order.edges);
    // In a room the old seal still fits, and unlike a new one it owes nothing to the code that runs beside it now.
    if (job.room && kept && kept.overlay.length + overlay.length === 0) return { sealed: kept, wasKept: true, scripts };
    // None of this repo's code has run since a kept install was proved untouched, so it may be sealed again.
    const sealed = key && parts ? await tryKeeping(job, () => keep(job, store, { ...parts, key, overlay })) : undefined;
    return { sealed, wasKept: kept !== undefined, scripts: ranScripts ? [] : scripts };
  }

  return key ? store.inTurn(key, obtain) : obtain();
}

async function keyOf(job: Job, { installers, included, redirects }: Order): Promise<string | undefined> {
  if (installers.length === 0 || redirects.length > 0) return undefined;
  if (!installers.some((installer) => lacksLockfile(job, installer))) return installKey(job, installers, included);
  // Without a lockfile, an install gives what the registry has that day.
  return job.room && `${await installKey(job, installers, included)} ${job.task.id}`;
}

/** What a new install has made. It throws unless that is only its package managers' usual files. */
async function findInstalled(job: Job, { installers }: Order, store: InstallStore, before: string[]): Promise<Parts> {
  const { untracked, modified } = await listStrangers(job.checkout);
  const lockfiles = installers.flatMap((installer) => installer.lockfiles);
  const isUsual = (path: string): boolean => installers.some(({ makes }) => makes!.test(path));
  const paths = untracked.filter((path) => isUsual(path) || !(before.includes(path) || lockfiles.includes(path)));
  const other = modified[0] ?? paths.find((path) => before.includes(path) || !isUsual(path));
  if (other) throw new Error(`the install also wrote ${other}`);
  return { paths, pathFiles: await store.admit(job, paths) };
}

/** Makes a kept install what a new one would be in this checkout. */
function adopt(job: Job, kept: Install): Parts {
  dropBytecode(job.root, kept.seal);
  liftOff(job.root, kept.overlay);
  for (const [path, text] of Object.entries(kept.stateFiles)) writeInside(job.root, path, text);
  relocate(job, kept);
  return { paths: kept.seal.entries.map(({ path }) => path), pathFiles: kept.pathFiles };
}
