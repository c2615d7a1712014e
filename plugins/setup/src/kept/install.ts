import { basename } from 'node:path';
import { parseJson, readIfPresent } from '@repoyoke/core/helpers';
import { readInside } from '@repoyoke/ecosystems';
import type { Job } from '../job.ts';
import { additionsTo, seal, type Seal, type Workplace } from './seal.ts';

/** What an install made, sealed before anything else ran. */
export interface Install {
  key: string;
  /** The folder of the task or room that it lies in, and the checkout. */
  site: string;
  checkout: string;
  seal: Seal;
  pathFiles: string[];
  /** Files that the package manager rewrites whenever it runs, as they were. They are written anew for each use. */
  stateFiles: Record<string, string>;
  /** The paths at which libraries lie over it. */
  overlay: string[];
}

/** Where installs are kept between uses. */
export interface InstallStore {
  /** Moves an untouched install into the job's checkout. */
  take(job: Job, key: string): Promise<Install | undefined>;
  /** Gives the files of a new install that hold its path. It throws if the install cannot be kept here. */
  admit(job: Job, paths: string[]): Promise<string[]>;
  remember(install: Install): void;
  withWorkplace<Result>(work: (place: Workplace) => Promise<Result>): Promise<Result>;
  /** Runs `work` once no other job is making the install with this key. */
  inTurn<Result>(key: string, work: () => Promise<Result>): Promise<Result>;
}

const STATE_FILE = /^\.pnpm-workspace-state.*\.json$/;

/** The topmost files and folders of an install, and its files that hold the site's path. */
export interface Parts {
  paths: string[];
  pathFiles: string[];
}

export async function keep(
  { root, site }: Job,
  store: InstallStore,
  { paths, ...facts }: Parts & Pick<Install, 'key' | 'overlay'>,
): Promise<Install> {
  if (facts.overlay.some((path) => !paths.some((folder) => path.startsWith(`${folder}/`))))
    throw new Error('a library lies outside the install');
  const sealed = await store.withWorkplace((place) => seal(root, paths, place, STATE_FILE));
  const stateFiles = Object.fromEntries(additionsTo(root, sealed).map((path) => [path, readInside(root, path) ?? '']));
  const install = { ...facts, site: site.folder, checkout: root, seal: sealed, stateFiles };
  store.remember(install);
  return install;
}

export function isStateFile(path: string): boolean {
  return STATE_FILE.test(basename(path));
}

/** A file that a power cut left empty counts as none, as does one that an earlier version wrote. */
export function readInstall(file: string): Install | undefined {
  const install = parseJson(readIfPresent(file) ?? '') as Install | undefined;
  return install?.seal && install;
}
