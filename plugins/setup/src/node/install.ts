import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { readInside, readLockfile } from '@repoyoke/ecosystems';
import type { Installer } from '@repoyoke/ecosystems';
import { existsInside, writeInside } from '../files.ts';
import type { Job } from '../job.ts';
import { wayToLibrary, type Edge } from '../links/edges.ts';
import { runInstaller } from '../run-installer.ts';
import { packagesWithScripts } from './dependency-scripts.ts';
import { DEPENDENCY_FIELDS, ownPackages, type Manifest, type OwnPackage } from './manifest.ts';
import { scriptsAreOff } from './own-scripts.ts';

/**
 * Fetches the packages, then runs their scripts without the registries' credentials. `redirects` are taken from their
 * libraries' folders. True if the repo's own scripts could not be held back, and ran as well.
 */
export async function installNodePackages(job: Job, installer: Installer, redirects: Edge[]): Promise<boolean> {
  const { root } = job;
  const node = installer.node!;
  const packages = await ownPackages(job.checkout);
  const isCovered = redirects.length === 0 && readLockfile(root, installer) !== undefined;
  const putBack = redirects.length > 0 ? redirect(job, installer, packages, redirects) : undefined;
  const dropCopy = showShrinkwrapAsLockfile(root);
  try {
    await runInstaller(job, installer, isCovered ? installer.fetch : node.resolve, { fetchesPackages: true });
    return await runDependencyScripts(job, installer, packages);
  } finally {
    dropCopy?.();
    if (!node.checksBeforeRun) putBack?.();
  }
}

async function runDependencyScripts(job: Job, installer: Installer, packages: OwnPackage[]): Promise<boolean> {
  const { rebuild, installsAnew, scripts } = installer.node!;
  const folders = packages.map(({ folder }) => folder);
  const pending = scriptsAreOff(job) ? [] : packagesWithScripts(job.root, folders);
  if (pending.length === 0) return false;
  if (rebuild) {
    const named = pending.map(({ folder, name }) => (rebuild.by === 'name' ? name : `./${folder}`));
    await runInstaller(job, installer, [...rebuild.command, ...new Set(named)]);
    return false;
  }
  for (const path of installsAnew ? folders.map((folder) => join(folder, 'node_modules')) : [])
    if (existsInside(job.root, path)) job.context.trash(join(job.root, path));
  // Only a room's files may be edited for a while: a kill would leave the edit behind.
  const putBack =
    job.room &&
    editManifests(job.root, packages, (manifest) => scripts.root.forEach((name) => delete manifest.scripts?.[name]));
  await runInstaller(job, installer, installer.install!).finally(putBack);
  return !putBack;
}

function redirect({ root }: Job, installer: Installer, packages: OwnPackage[], edges: Edge[]): () => void {
  const putLockfileBack = remember(root, installer.lockfiles);
  const putManifestsBack = editManifests(root, packages, (manifest, folder) => {
    for (const edge of edges.filter(({ need }) => need.folder === folder))
      for (const listed of DEPENDENCY_FIELDS.map((field) => manifest[field]))
        if (listed?.[edge.need.name])
          listed[edge.need.name] = installer.node!.linkProtocol + wayToLibrary(edge, folder);
  });
  return () => [putLockfileBack, putManifestsBack].forEach((putBack) => putBack());
}

/** Gives the function that puts the manifests back. */
function editManifests(
  root: string,
  packages: OwnPackage[],
  edit: (manifest: Manifest, folder: string) => void,
): () => void {
  const edits = packages.flatMap(({ folder, manifest }) => {
    const before = JSON.stringify(manifest);
    edit(manifest, folder);
    return JSON.stringify(manifest) === before ? [] : [{ path: join(folder, 'package.json'), manifest }];
  });
  const putBack = remember(
    root,
    edits.map(({ path }) => path),
  );
  for (const { path, manifest } of edits) writeInside(root, path, JSON.stringify(manifest, null, 2));
  return putBack;
}

function remember(root: string, paths: string[]): () => void {
  const texts = paths.map((path) => [path, readInside(root, path, 'latin1')] as const);
  return () =>
    texts.forEach(([path, text]) => text !== undefined && writeInside(root, path, Buffer.from(text, 'latin1')));
}

/** npm 12 no longer reads npm-shrinkwrap.json. Earlier versions prefer it to the copy. */
function showShrinkwrapAsLockfile(root: string): (() => void) | undefined {
  const shrinkwrap = readInside(root, 'npm-shrinkwrap.json');
  if (shrinkwrap === undefined || existsInside(root, 'package-lock.json')) return undefined;
  writeInside(root, 'package-lock.json', shrinkwrap);
  return () => rmSync(join(root, 'package-lock.json'), { force: true });
}
