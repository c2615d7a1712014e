import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, isInside, realPath } from '@repoyoke/core/helpers';
import type { Installer } from './installer.ts';
import { NODE_INSTALLERS, NPM } from './node.ts';
import { OTHER_INSTALLERS } from './others.ts';

export type { Argv, Installer, NodeManager } from './installer.ts';

export const INSTALLERS: readonly Installer[] = [...NODE_INSTALLERS, ...OTHER_INSTALLERS];

/** The text of a file in a folder that an agent may have filled. A pipe, or a link that leads out, counts as no file. */
export function readInside(folder: string, path: string, encoding: BufferEncoding = 'utf8'): string | undefined {
  const file = join(folder, path);
  const isPlain = ifPresent(() => statSync(file))?.isFile() && isInside(realPath(file), realPath(folder));
  return isPlain ? readFileSync(file, encoding) : undefined;
}

export function readLockfile(folder: string, { lockfiles }: Installer): string | undefined {
  return lockfiles.map((name) => readInside(folder, name)).find((text) => text !== undefined);
}

/** One installer for each manifest at the top of the folder, whether or not it has its lockfile. */
export function detectInstallers(folder: string): Installer[] {
  const manifests = new Set(INSTALLERS.map(({ manifest }) => manifest));
  return [...manifests].flatMap((name) => {
    const manifest = readInside(folder, name);
    if (manifest === undefined) return [];
    const all = INSTALLERS.filter((installer) => installer.manifest === name);
    const locked = all.filter((installer) => {
      const lockfile = readLockfile(folder, installer);
      return lockfile !== undefined && (installer.lockfileHolds?.test(lockfile) ?? true);
    });
    const declared = /"packageManager"\s*:\s*"(\w+)@/.exec(manifest)?.[1];
    const isDeclared = ({ program }: Installer): boolean => program === declared;
    const usual = all.includes(NPM) ? NPM : all[0]!;
    return locked.find(isDeclared) ?? locked[0] ?? all.findLast(isDeclared) ?? usual;
  });
}

/** The usual test command of each ecosystem that the folder has tests in, or else its Makefile's. */
export function likelyValidations(folder: string): string[] {
  const holds = (file: string, pattern: RegExp): boolean => pattern.test(readInside(folder, file) ?? '');
  const commands = detectInstallers(folder).flatMap(
    ({ tests }) => tests.find(([file, pattern]) => holds(file, pattern))?.[2] ?? [],
  );
  return commands.length === 0 && holds('Makefile', /^test:/m) ? ['make test'] : commands;
}
