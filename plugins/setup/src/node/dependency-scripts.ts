import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, isObject, parseJson } from '@repoyoke/core/helpers';
import { readInside } from '@repoyoke/ecosystems';
import { existsInside } from '../files.ts';
import type { Manifest } from './manifest.ts';

/** Where pnpm, bun and Yarn keep each package in a folder of its own. */
const STORES = ['node_modules/.pnpm', 'node_modules/.bun', 'node_modules/.store', '.yarn/unplugged'];

/** A name goes on a command line, where it must pass neither for a flag nor for a path, which the sandbox would show. */
const PACKAGE_NAME = /^(@[\w.~-]+\/)?\w[\w.~-]*$/;

/** The fetched packages that have something to run at install time. Links lead to none that is not found anyway. */
export function packagesWithScripts(root: string, ownFolders: string[]): { folder: string; name: string }[] {
  const subfolders = (folder: string): string[] =>
    (ifPresent(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? [])
      .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
      .map(({ name }) => join(folder, name));

  function packagesUnder(owner: string): string[] {
    return subfolders(join(owner, 'node_modules'))
      .flatMap((folder) => (/\/@[^/]*$/.test(folder) ? subfolders(folder) : [folder]))
      .flatMap((folder) => [folder, ...packagesUnder(folder)]);
  }

  return [...ownFolders, ...STORES.flatMap(subfolders)].flatMap(packagesUnder).flatMap((folder) => {
    const manifest = parseJson(readInside(root, join(folder, 'package.json')) ?? '');
    const { name = '', scripts = {} }: Manifest = isObject(manifest) ? manifest : {};
    const hasScripts = scripts?.preinstall || scripts?.install || scripts?.postinstall;
    if (!hasScripts && !existsInside(root, join(folder, 'binding.gyp'))) return [];
    return [{ folder, name: PACKAGE_NAME.test(name) ? name : folder.replace(/^.*node_modules\/-*/s, '') }];
  });
}
