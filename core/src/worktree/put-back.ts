import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { RawPath } from '../contract/git.ts';
import { diskPath, isReachable, nulTerminated } from '../git/paths.ts';
import { applyToIndex } from '../git/trees.ts';
import type { Worktree } from './worktree.ts';

/** Sets paths, on disk and in the index, to what `tree` has. */
export async function putBack(repo: Worktree, tree: string, paths: ReadonlySet<RawPath>): Promise<void> {
  const [files, tracked] = await Promise.all([repo.history.list(tree), repo.snapshots.tracked()]);
  const changes = Array.from(paths, (rawPath) => ({
    rawPath,
    before: tracked.get(rawPath) ?? null,
    after: files.get(rawPath) ?? null,
  }));
  const wanted = changes.filter(({ after }) => after);
  const unwanted = changes.filter(({ before }) => before).map((change) => ({ ...change, after: null }));
  await applyToIndex(repo.git, join(repo.gitDir, 'index'), [...unwanted, ...wanted]);
  for (const path of paths)
    if (isReachable(repo.path, path)) rmSync(diskPath(repo.path, path), { recursive: true, force: true });
  const input = nulTerminated(wanted.map(({ rawPath }) => rawPath));
  await repo.git.bytes(['checkout-index', '--force', '-u', '-z', '--stdin'], { input });
}
