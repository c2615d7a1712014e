import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Manifest } from './manifest.ts';

export interface Installer {
  lockfiles: string[];
  /** Tells apart tools that share a lockfile name. */
  lockfileHolds?: RegExp;
  command: [program: string, ...args: string[]];
  /** What it installs lies in `node_modules` folders alone, and works under another path. */
  movable?: boolean;
}

// pnpm, bun and uv would hard-link from their caches on Linux, and an edit in one task would reach every project.
// pnpm's `clone-or-copy` makes hard links too where it cannot clone.
const UNSHARED = process.platform === 'darwin' ? { bun: 'clonefile', uv: 'clone' } : { bun: 'copyfile', uv: 'copy' };

/** Of several with a lockfile, the one that `packageManager` names wins, else the first. */
const NODE_INSTALLERS: Installer[] = [
  {
    lockfiles: ['pnpm-lock.yaml'],
    command: ['pnpm', 'install', '--frozen-lockfile', '--prefer-offline', '--package-import-method=copy'],
  },
  {
    lockfiles: ['bun.lock', 'bun.lockb'],
    command: ['bun', 'install', '--frozen-lockfile', `--backend=${UNSHARED.bun}`],
    movable: true,
  },
  { lockfiles: ['yarn.lock'], lockfileHolds: /^__metadata:/m, command: ['yarn', 'install', '--immutable'] },
  {
    lockfiles: ['yarn.lock'],
    command: ['yarn', 'install', '--frozen-lockfile', '--prefer-offline', '--non-interactive'],
    movable: true,
  },
  {
    lockfiles: ['package-lock.json', 'npm-shrinkwrap.json'],
    command: ['npm', 'ci', '--prefer-offline', '--no-audit', '--no-fund'],
    movable: true,
  },
];

const OTHER_INSTALLERS: Installer[] = [
  { lockfiles: ['uv.lock'], command: ['uv', 'sync', '--frozen', `--link-mode=${UNSHARED.uv}`] },
];

export function detectInstallers(root: string, manifest?: Manifest): { node?: Installer; others: Installer[] } {
  const applies = ({ lockfiles, lockfileHolds }: Installer): boolean =>
    lockfiles
      .map((name) => join(root, name))
      .some((file) => existsSync(file) && (!lockfileHolds || lockfileHolds.test(readFileSync(file, 'utf8'))));
  const candidates = manifest ? NODE_INSTALLERS.filter(applies) : [];
  const declared = candidates.find(({ command }) => String(manifest?.packageManager).startsWith(`${command[0]}@`));
  return { node: declared ?? candidates[0], others: OTHER_INSTALLERS.filter(applies) };
}
