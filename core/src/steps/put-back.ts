import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { RawPath } from '../contract/git.ts';
import { diskPath, isReachable, nulTerminated } from '../git/paths.ts';
import { applyToIndex, diffTrees } from '../git/trees.ts';
import type { Worktree } from '../task/worktree.ts';

/** Sets paths, on disk and in the index, to what `tree` has. */
export async function putBack(repo: Worktree, tree: string, paths: ReadonlySet<RawPath>): Promise<void> {
  // Against the empty tree, every file of `tree` is an addition.
  const empty = await repo.git.text(['hash-object', '-t', 'tree', '--stdin']);
  const wanted = (await diffTrees(repo.git, empty, tree)).filter(({ rawPath }) => paths.has(rawPath));
  const tracked = await repo.snapshots.tracked();
  const unwanted = [...paths]
    .filter((path) => tracked.has(path))
    .map((rawPath) => ({ rawPath, before: tracked.get(rawPath)!, after: null }));
  await applyToIndex(repo.git, join(repo.gitDir, 'index'), [...unwanted, ...wanted]);
  for (const path of paths)
    if (isReachable(repo.path, path)) rmSync(diskPath(repo.path, path), { recursive: true, force: true });
  const input = nulTerminated(wanted.map(({ rawPath }) => rawPath));
  await repo.git.bytes(['checkout-index', '--force', '-u', '-z', '--stdin'], { input });
  repo.forgetFiles();
}
