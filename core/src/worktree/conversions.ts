import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Git, Listing, RawPath } from '../contract/git.ts';
import { readBlobs } from '../git/blobs.ts';
import { diskPath, displayPath } from '../git/paths.ts';
import { lstatIfPresent } from '../support/files.ts';

const LARGEST_COMPARED = 64n * 1024n * 1024n;

export interface CheckedOut {
  git: Git;
  root: string;
  tracked: Listing;
  /** The repo's pinned git settings. */
  pinned: Record<string, string>;
}

/**
 * A file that was committed before its line-ending or LFS rule converts to another blob, though nobody has changed it.
 * Of the paths that git calls modified, these are the ones that hold just what a checkout writes.
 */
export async function onlyConverted({ git, root, tracked, pinned }: CheckedOut, paths: RawPath[]): Promise<RawPath[]> {
  const same: RawPath[] = [];
  const withCrlf: { path: RawPath; id: string; bytes: Buffer }[] = [];
  for (const path of paths) {
    const entry = tracked.get(path);
    const stats = entry && lstatIfPresent(diskPath(root, path));
    if (!entry?.mode.startsWith('100') || !stats?.isFile() || stats.size > LARGEST_COMPARED) continue;
    if (pinned['core.fileMode'] !== 'false' && (entry.mode === '100755') !== Boolean(stats.mode & 0o100n)) continue;
    const bytes = readFileSync(diskPath(root, path));
    const hash = createHash(entry.id.length === 40 ? 'sha1' : 'sha256').update(`blob ${bytes.length}\0`);
    if (hash.update(bytes).digest('hex') === entry.id) same.push(path);
    else if (bytes.includes('\r\n') && !bytes.includes(0)) withCrlf.push({ path, id: entry.id, bytes });
  }

  // Under `eol=crlf`, a blob with mixed endings is not checked out byte for byte.
  const blobs = await readBlobs(
    git,
    withCrlf.map(({ id }) => id),
  );
  for (const { path, id, bytes } of withCrlf) {
    if (withoutCr(blobs.get(id)!) !== withoutCr(bytes)) continue;
    if (bytes.equals(await git.bytes(['cat-file', '--filters', `--path=${displayPath(path)}`, id]))) same.push(path);
  }
  return same;
}

function withoutCr(bytes: Buffer): string {
  return bytes.toString('latin1').replaceAll('\r', '');
}
