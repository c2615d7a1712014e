import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment, Git, GitConfigEntry, Listing } from '@repoyoke/core';
import { diskPath, foldCase, isOn, readIfPresent, settingOf, userPath } from '@repoyoke/core/helpers';

/** Settings and variables that decide which bytes and modes git writes for a blob. */
const SETTINGS = /^(core\.(autocrlf|eol|symlinks|filemode|ignorecase|precomposeunicode)$|filter\.|lfs\.|attr\.)/;
const VARIABLES = /^GIT_(ATTR|LFS)_/;
/** LFS gives the same bytes for the same pointer. Any other filter is a program that may give anything. */
const UNKNOWN_FILTER = /^[^#\n]*\sfilter=(?!lfs(\s|$))/m;

export interface Checkout {
  git: Git;
  commit: string;
  files: Listing;
  /** The empty folder that it goes to. */
  root: string;
  commonDir: string;
  settings: GitConfigEntry[];
}

/** What decides the bytes and modes of a checkout, besides its blobs. */
export interface Layout {
  /** Equal for two checkouts in which equal blobs give equal files. */
  key: string;
  /** Whether a filter may have written files. It reads the tracked attributes, so ask after the checkout. */
  isFiltered(): boolean;
}

/** Why a checkout over a spare would gain nothing, or could differ from a fresh one. */
export function obstacleTo({ files, settings }: Checkout): string | undefined {
  if (files.folders().length === 0) return 'only folders are reused, and it has none';
  if (isOn(settings, 'core.sparsecheckout')) return 'its checkout is sparse';
  if (!isOn(settings, 'core.ignorecase')) return undefined;
  const paths = [...files.paths(), ...files.folders()];
  return new Set(paths.map(foldCase)).size < paths.length ? 'some of its paths differ only in letter case' : undefined;
}

export function readLayout({ files, root, commonDir, settings }: Checkout, env: Environment): Layout {
  const trackedRules = ['.gitattributes', '.lfsconfig']
    .flatMap((name) => files.endingIn(name))
    .map((path) => ({ path, ...files.get(path)! }));

  const userRules = settingOf(settings, 'core.attributesfile');
  const otherRules = [
    join(commonDir, 'info/attributes'),
    userPath(userRules || join(env.XDG_CONFIG_HOME || '~/.config', 'git/attributes'), root, env),
    '/etc/gitattributes',
  ].map(readIfPresent);

  // A new folder shows the umask and the owner that new files get.
  const { mode, uid, gid } = statSync(root);
  const conditions = [
    [commonDir, mode, uid, gid, trackedRules, otherRules],
    settings.filter(({ key }) => SETTINGS.test(key)).map(({ key, value }) => [key, value]),
    Object.entries(env).filter(([name]) => VARIABLES.test(name)),
  ];
  // Git follows no link to an attributes file.
  const readTracked = ({ path, mode: kind }: (typeof trackedRules)[number]): string =>
    kind.startsWith('100') ? readFileSync(diskPath(root, path), 'utf8') : '';
  return {
    key: createHash('sha256').update(JSON.stringify(conditions)).digest('hex'),
    isFiltered: () => [...otherRules, ...trackedRules.map(readTracked)].some((text) => UNKNOWN_FILTER.test(text ?? '')),
  };
}
