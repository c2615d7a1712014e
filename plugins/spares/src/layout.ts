import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { diskPath, readIfPresent, settingOf, SUBMODULE_MODE, userPath } from '@repoyoke/core';
import type { Environment, Git, GitConfigEntry, RawPath } from '@repoyoke/core';

/** Settings and variables that decide which bytes and modes git writes for a blob. */
const SETTINGS = /^(core\.(autocrlf|eol|symlinks|filemode|ignorecase|precomposeunicode)$|filter\.|lfs\.|attr\.)/;
const VARIABLES = /^GIT_(ATTR|LFS)_/;
/** LFS gives the same bytes for the same pointer. Any other filter is a program that may give anything. */
const UNKNOWN_FILTER = /^[^#\n]*\sfilter=(?!lfs(\s|$))/m;

export interface Checkout {
  git: Git;
  commit: string;
  /** The empty folder that it goes to. */
  root: string;
  commonDir: string;
  settings: Promise<GitConfigEntry[]>;
}

/** What a checkout of a commit looks like, short of its files. */
export interface Layout {
  /** Equal for two checkouts in which equal blobs give equal files. */
  key: string;
  /** Parents come before their children. */
  folders: RawPath[];
  submodules: RawPath[];
  /** Whether a filter may have written files. It reads the tracked attributes, so ask after the checkout. */
  isFiltered(): boolean;
}

export async function readLayout(checkout: Checkout, env: Environment): Promise<Layout> {
  const { git, commit, root, commonDir } = checkout;
  const [output, settings] = await Promise.all([git.bytes(['ls-tree', '-r', '-t', '-z', commit]), checkout.settings]);
  // Searched as one text: splitting it would make a string for every file.
  const listing = `\0${output.toString('latin1')}`;
  const entriesAt = (marker: string): string[] => {
    const entries: string[] = [];
    for (let at = listing.indexOf(marker); at !== -1; at = listing.indexOf(marker, at + 1))
      entries.push(listing.slice(listing.lastIndexOf('\0', at) + 1, listing.indexOf('\0', at + 1)));
    return entries;
  };
  const pathOf = (entry: string): RawPath => entry.slice(entry.indexOf('\t') + 1);
  const withMode = (mode: string): RawPath[] => entriesAt(`\0${mode} `).map(pathOf);
  const trackedRules = ['.gitattributes\0', '.lfsconfig\0'].flatMap(entriesAt);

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
  const readTracked = (entry: string): string =>
    entry.startsWith('100') ? readFileSync(diskPath(root, pathOf(entry)), 'utf8') : '';
  return {
    key: createHash('sha256').update(JSON.stringify(conditions)).digest('hex'),
    folders: withMode('040000'),
    submodules: withMode(SUBMODULE_MODE),
    isFiltered: () => [...otherRules, ...trackedRules.map(readTracked)].some((text) => UNKNOWN_FILTER.test(text ?? '')),
  };
}
