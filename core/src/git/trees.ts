import type { CountedChange, Git, RawPath, Rename, TreeChange, TreeEntry } from '../contract/git.ts';
import { nulTerminated } from './paths.ts';

const DIFF = ['diff-tree', '-r', '-z', '--raw', '--no-renames', '--no-abbrev', '--ignore-submodules=none'];
const COUNTING = { config: { 'core.bigFileThreshold': '8m' } };

export const SYMLINK_MODE = '120000';
export const SUBMODULE_MODE = '160000';

export function sameEntry(a: TreeEntry | null | undefined, b: TreeEntry | null | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

export async function diffTrees(git: Git, from: string, to: string): Promise<TreeChange[]> {
  return from === to ? [] : parseRaw(await git.fields([...DIFF, from, to]));
}

/** `diffTrees` with line counts, which cost a read of every changed file. */
export async function countChanges(git: Git, from: string, to: string): Promise<CountedChange[]> {
  const fields = await git.fields([...DIFF, '--numstat', from, to], COUNTING);
  const changes = parseRaw(fields);
  const counts = fields.slice(changes.length * 2);
  const mayHaveMoved = changes.some(({ before }) => !before) && changes.some(({ after }) => !after);
  const renames = mayHaveMoved ? await findRenames(git, from, to) : undefined;
  return changes.map((change, position) => {
    const renamed = renames?.get(change.rawPath);
    return { ...change, ...lineCounts(counts[position]), ...(renamed && { renamed }) };
  });
}

/** By the new path. */
async function findRenames(git: Git, from: string, to: string): Promise<Map<RawPath, Rename>> {
  const args = ['diff-tree', '-r', '-z', '--find-renames', '--diff-filter=R', '--numstat', from, to];
  const fields = await git.fields(args, COUNTING);
  const renames = new Map<RawPath, Rename>();
  for (let at = 0; at < fields.length; at += 3)
    renames.set(fields[at + 2]!, { from: fields[at + 1]!, ...lineCounts(fields[at]) });
  return renames;
}

/** Sets each path of an index to its `after`. */
export async function applyToIndex(git: Git, index: string, changes: TreeChange[]): Promise<void> {
  if (changes.length === 0) return;
  const lines = changes.map(({ rawPath, before, after }) =>
    after ? `${after.mode} ${after.id}\t${rawPath}` : `0 ${before?.id}\t${rawPath}`,
  );
  await git.bytes(['update-index', '-z', '--index-info'], {
    input: nulTerminated(lines),
    env: { GIT_INDEX_FILE: index },
  });
}

/** Plain files, given as blobs by path, for `applyToIndex`. */
export function asAdditions(blobs: Record<RawPath, string>): TreeChange[] {
  return Object.entries(blobs).map(([rawPath, id]) => ({ rawPath, before: null, after: { mode: '100644', id } }));
}

function parseRaw(fields: string[]): TreeChange[] {
  const changes: TreeChange[] = [];
  for (let at = 0; fields[at]?.startsWith(':'); at += 2) {
    const [modeBefore, modeAfter, idBefore, idAfter] = fields[at]!.slice(1).split(' ');
    changes.push({
      rawPath: fields[at + 1]!,
      before: entry(modeBefore!, idBefore!),
      after: entry(modeAfter!, idAfter!),
    });
  }
  return changes;
}

function entry(mode: string, id: string): TreeEntry | null {
  return mode === '000000' ? null : { mode, id };
}

function lineCounts(numstat = ''): Pick<CountedChange, 'added' | 'removed'> {
  const [added = null, removed = null] = numstat.split('\t', 2).map((text) => (text === '-' ? null : Number(text)));
  return { added, removed };
}

/** Names what a change makes of a path. */
export function spellEntry({ rawPath, after }: TreeChange): string {
  return `${after ? `${after.mode} ${after.id}` : 'deleted'} ${rawPath}`;
}
