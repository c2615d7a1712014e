import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isOnBranch, peekRef } from '../git/git-folders.ts';
import type { Worktree } from '../worktree/worktree.ts';

/** Beyond about this many files, git is the quicker. */
const MOST_ENTRIES = 2000;

/**
 * Whether the worktree still holds the tree that the last check read, told from ctimes alone. False where only git
 * could say. It spares a list of many tasks its gits; nothing that guards or lands may rely on it.
 */
export function isUntouched({ record, path, gitDir, commonDir, ref }: Worktree): boolean {
  const { seen } = record;
  if (!seen || seen.tree !== record.tree || record.absorbed) return false;
  if (!isOnBranch(gitDir, ref) || peekRef(commonDir, ref) !== record.base_for) return false;

  const skipped = new Set(['.git', ...seen.ignored].map((name) => join(path, name)));
  const found = [join(gitDir, 'index'), join(commonDir, 'info/exclude'), path];
  try {
    for (const entry of found) {
      const stats = lstatSync(entry, { throwIfNoEntry: entry.startsWith(`${path}/`) });
      if (stats && stats.ctimeMs >= seen.at) return false;
      if (!stats?.isDirectory() || skipped.has(entry)) continue;
      const names = readdirSync(entry);
      if (found.length + names.length > MOST_ENTRIES) return false;
      found.push(...names.map((name) => `${entry}/${name}`));
    }
    return true;
  } catch {
    // A file that has just gone, or whose name is not UTF-8.
    return false;
  }
}
