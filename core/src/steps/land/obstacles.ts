import { readdirSync } from 'node:fs';
import type { Git, RawPath, TreeChange, TreeEntry } from '../../contract/git.ts';
import { diskPath, displayPath, parentsOf } from '../../git/paths.ts';
import { sameEntry, SUBMODULE_MODE } from '../../git/trees.ts';
import { lstatIfPresent } from '../../support/files.ts';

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
  const leaving = new Set(changes.filter(({ after }) => !after).map(({ rawPath }) => rawPath));
  const obstacles = new Set<RawPath>();

  for (const { rawPath, before, after } of changes) {
    const entry = index.get(rawPath);
    if (entry) {
      // Already equal to `after` is what an interrupted fast-forward leaves, and repeating it completes it.
      const expected = sameEntry(entry, before) || sameEntry(entry, after);
      if (!expected || (await isEdited(git, checkout, rawPath, entry))) obstacles.add(rawPath);
    } else if (before && after) obstacles.add(rawPath);
    else for (const path of untrackedInTheWay(checkout, rawPath, leaving)) obstacles.add(path);
  }
  return [...obstacles];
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
function untrackedInTheWay(checkout: string, path: RawPath, leaving: ReadonlySet<RawPath>): RawPath[] {
  for (const parent of parentsOf(path)) {
    const stats = lstatIfPresent(diskPath(checkout, parent));
    if (!stats?.isDirectory()) return stats && !leaving.has(parent) && !leaving.has(path) ? [parent] : [];
  }
  if (leaving.has(path)) return lstatIfPresent(diskPath(checkout, path))?.isDirectory() === false ? [path] : [];
  return filesAt(checkout, path).filter((file) => !leaving.has(file));
}

function filesAt(checkout: string, path: RawPath): RawPath[] {
  const stats = lstatIfPresent(diskPath(checkout, path));
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(diskPath(checkout, path), 'latin1').flatMap((name) => filesAt(checkout, `${path}/${name}`));
}
