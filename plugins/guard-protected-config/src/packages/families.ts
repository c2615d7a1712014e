import type { RawPath } from '@repoyoke/core';
import { matching } from '../globs.ts';
import type { Matcher } from '../globs.ts';
import { anywhere } from '../rules.ts';

/** The manifests of one ecosystem, and the lockfiles that are made from them. */
const FAMILIES: [manifests: string, lockfiles: string][] = [
  [
    'package.json package.json5 package.yaml pnpm-workspace.yaml',
    'package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb',
  ],
  ['deno.json deno.jsonc', 'deno.lock'],
  ['pyproject.toml', 'uv.lock poetry.lock pdm.lock pylock.toml pylock.*.toml'],
  ['Pipfile', 'Pipfile.lock'],
  ['requirements*.in requirements/*.in', 'requirements*.txt *-requirements.txt requirements/*.txt constraints*.txt'],
  ['go.mod go.work', 'go.sum go.work.sum'],
  ['Cargo.toml', 'Cargo.lock'],
  ['Gemfile gems.rb *.gemspec', 'Gemfile.lock gems.locked'],
  ['pom.xml *.gradle *.gradle.kts *.versions.toml', '*.lockfile'],
  ['composer.json', 'composer.lock'],
];

export const MANIFESTS = anywhere(...FAMILIES.map(([manifests]) => manifests));
export const LOCKFILES = anywhere(
  ...FAMILIES.map(([, lockfiles]) => lockfiles),
  'packages.lock.json Package.resolved Podfile.lock pubspec.lock mix.lock flake.lock pixi.lock mise.lock .terraform.lock.hcl',
);

export const isLockfile: Matcher = matching(LOCKFILES);

const MATCHERS = FAMILIES.map((family) => family.map((names) => matching(anywhere(names))) as [Matcher, Matcher]);

/** The names that a lockfile's own manifest can have. */
export function manifestsBeside(lockfile: RawPath): RawPath[] {
  const [names = ''] = FAMILIES[MATCHERS.findIndex(([, isLock]) => isLock(lockfile))] ?? [];
  return names.split(' ').flatMap((name) => (name === '' || name.includes('*') ? [] : folderOf(lockfile) + name));
}

/**
 * Pairs the changed manifests with the changed lockfiles, both ways. A manifest belongs to the lockfiles in the nearest
 * folder above it that has one, as in a workspace.
 */
export function pairsAmong(changed: RawPath[], exists: (path: RawPath) => boolean): Map<RawPath, RawPath[]> {
  const pairs = new Map<RawPath, RawPath[]>();
  const add = (from: RawPath, to: RawPath): void => void pairs.set(from, [...(pairs.get(from) ?? []), to]);
  const lockfiles = changed.filter(isLockfile);
  for (const [position, [isManifest, isLock]] of MATCHERS.entries()) {
    const own = lockfiles.filter(isLock);
    const names = FAMILIES[position]![1].split(' ');
    const isLocked = (folder: RawPath): boolean =>
      own.some((path) => folderOf(path) === folder) || names.some((name) => exists(folder + name));
    for (const manifest of own.length > 0 ? changed.filter(isManifest) : []) {
      let folder = folderOf(manifest);
      while (folder !== '' && !isLocked(folder)) folder = folderOf(folder.slice(0, -1));
      for (const lockfile of own.filter((path) => folderOf(path) === folder)) {
        add(manifest, lockfile);
        add(lockfile, manifest);
      }
    }
  }
  return pairs;
}

/** With its last slash; empty at the top. */
export function folderOf(path: RawPath): RawPath {
  return path.slice(0, path.lastIndexOf('/') + 1);
}
