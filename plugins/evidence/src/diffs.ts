import type { Git, Task, TreeChange, TreeEntry } from '@repoyoke/core';
import { blobSizes, readBlobs, showNumber, SUBMODULE_MODE } from '@repoyoke/core/helpers';
import { structuredPatch } from 'diff';
import type { StructuredPatchHunk } from 'diff';

export interface FileDiff extends TreeChange {
  hunks: StructuredPatchHunk[];
  /** Why there are no hunks. */
  note?: string;
}

const LARGEST_FILE = 2 ** 21;
const MOST_BYTES_READ = 2 ** 24;
/** Comparing two texts costs the square of this. */
const MOST_EDITED_LINES = 2000;

/**
 * Diffs made from the blobs themselves, with secrets hidden. `git diff` would obey attributes that the agent wrote,
 * cannot be given a name that is not UTF-8, and has no limit on what it reads.
 */
export async function readDiffs(task: Task, git: Git, changes: TreeChange[]): Promise<FileDiff[]> {
  const sizes = await blobSizes(git, changes.flatMap(blobsOf));
  let budget = MOST_BYTES_READ;
  const readable = changes.filter((change) => {
    const sides = blobsOf(change).map((id) => sizes.get(id)!);
    const total = sides.reduce((sum, size) => sum + size, 0);
    if (total > budget || sides.some((size) => size > LARGEST_FILE)) return false;
    budget -= total;
    return true;
  });
  const blobs = await readBlobs(git, readable.flatMap(blobsOf));

  const contentOf = (entry: TreeEntry | null): Buffer | undefined =>
    entry && entry.mode !== SUBMODULE_MODE
      ? blobs.get(entry.id)
      : Buffer.from(entry ? `Subproject commit ${entry.id}\n` : '');

  return changes.map((change) => {
    const without = (note: string): FileDiff => ({ ...change, hunks: [], note });
    if (change.before?.id === change.after?.id)
      return without(change.before?.mode === change.after?.mode ? 'The content is the same' : 'Only the mode changed');
    const [before, after] = [contentOf(change.before), contentOf(change.after)];
    const size = `${showNumber(sizes.get(blobsOf(change).at(-1)!) ?? 0)} bytes`;
    if (!before || !after) return without(`Too large to show: ${size}`);
    if (before.includes(0) || after.includes(0)) return without(`Binary file: ${size}`);

    const maxEditLength = before.length > 0 && after.length > 0 ? MOST_EDITED_LINES : Infinity;
    const [from, to] = [task.redact(before.toString()), task.redact(after.toString())];
    const patch = structuredPatch('', '', from, to, '', '', { context: 3, maxEditLength });
    if (!patch) return without('Too many changed lines to show');
    if (patch.hunks.length > 0) return { ...change, hunks: patch.hunks };
    return without(from === '' ? 'Empty file' : 'The change is in a secret, or in bytes that are not UTF-8');
  });
}

function blobsOf({ before, after }: TreeChange): string[] {
  return [before, after].flatMap((entry) => (entry && entry.mode !== SUBMODULE_MODE ? [entry.id] : []));
}
