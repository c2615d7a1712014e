import { accessSync, constants, readdirSync } from 'node:fs';
import type { Git, RawPath, TreeChange, TreeEntry } from '../contract/git.ts';
import { diskPath, displayPath, foldCase, isSameFile, parentsOf } from './paths.ts';
import { sameEntry, SUBMODULE_MODE } from './trees.ts';
import { lstatIfPresent } from '../support/files.ts';
import { alreadyOnDisk } from './fast-forward.ts';

interface IndexState extends TreeEntry {
  /** Edited, deleted or in conflict. */
  dirty: boolean;
  /** Flagged assume-unchanged or skip-worktree, so that git does not look at the file. */
  hidden: boolean;
}

/** Beyond this, listing the whole index is quicker than matching each entry against each path. */
const MOST_PATHSPECS = 200;

/**
 * The paths in a checkout where applying `changes` would overwrite something, or bring back a file that the user
 * deleted. Git finds most of these itself, but only once other repos may have landed.
 */
export async function findObstacles(git: Git, checkout: string, changes: readonly TreeChange[]): Promise<RawPath[]> {
  if (changes.length === 0) return [];
  const index = await readIndexStates(
    git,
    changes.map(({ rawPath }) => rawPath),
  );
  const isLeaving = leavingTest(checkout, changes);
  const obstacles = new Set<RawPath>();
  const differing: TreeChange[] = [];

  for (const change of changes) {
    const { rawPath, before, after } = change;
    const entry = index.get(rawPath);
    if (entry) {
      // Already equal to `after` is what an interrupted fast-forward leaves, and repeating it completes it.
      if (!sameEntry(entry, before) && !sameEntry(entry, after)) obstacles.add(rawPath);
      else if (await isEdited(git, checkout, rawPath, entry)) differing.push(change);
    } else if (before && after) obstacles.add(rawPath);
    else {
      for (const path of untrackedInTheWay(checkout, change, isLeaving)) {
        if (path === rawPath) differing.push(change);
        else obstacles.add(path);
      }
    }
  }
  // So are files that it wrote or deleted before it got to the index.
  const arrived = new Set(await alreadyOnDisk(git, differing));
  for (const change of differing) {
    const isDeleted = !change.after && !lstatIfPresent(diskPath(checkout, change.rawPath));
    if (!arrived.has(change) && !isDeleted) obstacles.add(change.rawPath);
  }
  return [...obstacles];
}

/** The folders that git would have to write to and cannot. It would stop there, with the files before them written. */
export function readOnlyFolders(checkout: string, changes: readonly TreeChange[]): RawPath[] {
  const isFolder = (path: RawPath): boolean => lstatIfPresent(diskPath(checkout, path))?.isDirectory() === true;
  const isClosed = (folder: RawPath): boolean => {
    try {
      accessSync(diskPath(checkout, folder), constants.W_OK | constants.X_OK);
      return false;
    } catch {
      return true;
    }
  };
  const folders = new Set(changes.map(({ rawPath }) => parentsOf(rawPath).findLast(isFolder) ?? '.'));
  return [...folders].filter(isClosed);
}

/** Where letter case does not count, a file that is to be deleted answers to other spellings too. */
function leavingTest(checkout: string, changes: readonly TreeChange[]): (path: RawPath) => boolean {
  const leaving = new Set(changes.filter(({ after }) => !after).map(({ rawPath }) => rawPath));
  const byFold = new Map([...leaving].map((path) => [foldCase(path), path]));
  return (path) => {
    const twin = byFold.get(foldCase(path));
    return leaving.has(path) || (twin !== undefined && isSameFile(checkout, twin, path));
  };
}

async function readIndexStates(git: Git, paths: RawPath[]): Promise<Map<RawPath, IndexState>> {
  const listable = paths.length <= MOST_PATHSPECS && paths.every((path) => /^[ -~]+$/.test(path));
  const fields = await git.fields([
    'ls-files',
    '-z',
    '--stage',
    '--cached',
    '--modified',
    '-v',
    '--',
    ...(listable ? paths : []),
  ]);
  const states = new Map<RawPath, IndexState>();
  for (const field of fields) {
    const tab = field.indexOf('\t');
    const [tag = '', mode = '', id = ''] = field.slice(0, tab).split(' ');
    const path = field.slice(tab + 1);
    // A path that differs from its file is listed a second time, under another tag.
    const dirty = states.get(path)?.dirty === true || !/[HS]/i.test(tag);
    states.set(path, { mode, id, dirty, hidden: tag !== 'H' });
  }
  return states;
}

async function isEdited(git: Git, checkout: string, path: RawPath, entry: IndexState): Promise<boolean> {
  if (entry.mode === SUBMODULE_MODE) return false;
  if (entry.dirty || !entry.hidden) return entry.dirty;
  if (!lstatIfPresent(diskPath(checkout, path))?.isFile()) return false;
  return (await git.text(['hash-object', '--', displayPath(path)])) !== entry.id;
}

/** What lies where a file is to go, or where a folder above it is to go, and is not itself on its way out. */
function untrackedInTheWay(
  checkout: string,
  { rawPath: path, after }: TreeChange,
  isLeaving: (path: RawPath) => boolean,
): RawPath[] {
  for (const parent of parentsOf(path)) {
    const stats = lstatIfPresent(diskPath(checkout, parent));
    if (!stats?.isDirectory()) return stats && after && !isLeaving(parent) ? [parent] : [];
  }
  if (!after) return lstatIfPresent(diskPath(checkout, path))?.isDirectory() === false ? [path] : [];
  return filesAt(checkout, path).filter((file) => !isLeaving(file));
}

function filesAt(checkout: string, path: RawPath): RawPath[] {
  const stats = lstatIfPresent(diskPath(checkout, path));
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(diskPath(checkout, path), 'latin1').flatMap((name) => filesAt(checkout, `${path}/${name}`));
}
