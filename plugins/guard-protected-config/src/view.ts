import type { Git, Inventory, RawPath } from '@repoyoke/core';
import type { Links } from './links.ts';
import type { Policy } from './policy.ts';

/** A worktree as one check sees it. */
export interface View {
  policy: Policy;
  inventory: Inventory;
  links: Links;
}

/** Those of the paths that a tree holds, as a file or a folder. It is asked only about suspects, so rarely. */
export async function inTree(git: Git, tree: string, paths: RawPath[]): Promise<Set<RawPath>> {
  if (paths.length === 0) return new Set();
  const wanted = new Set(paths);
  return new Set(
    (await git.fields(['ls-tree', '-r', '-t', '-z', '--name-only', tree])).filter((path) => wanted.has(path)),
  );
}
