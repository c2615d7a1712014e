import type { Git } from '../contract/git.ts';

export async function blobSizes(git: Git, ids: string[]): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const sizes = await git.text(['cat-file', '--batch-check=%(objectsize)'], { input: `${ids.join('\n')}\n` });
  return new Map(sizes.split('\n').map((size, at) => [ids[at]!, Number(size)]));
}

/** All of them in one call, and all in memory. */
export async function readBlobs(git: Git, ids: string[]): Promise<Map<string, Buffer>> {
  if (ids.length === 0) return new Map();
  const output = await git.bytes(['cat-file', '--batch=%(objectsize)'], { input: `${ids.join('\n')}\n` });
  let end = -1;
  return new Map(
    ids.map((id) => {
      const start = output.indexOf('\n', end + 1) + 1;
      const size = Number(output.toString('latin1', end + 1, start));
      if (Number.isNaN(size)) throw new Error(`git does not have the object ${id}.`);
      end = start + size;
      return [id, output.subarray(start, end)];
    }),
  );
}
