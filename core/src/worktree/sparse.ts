import type { Git } from '../contract/git.ts';
import { nulTerminated } from '../git/paths.ts';

// In a sparse worktree, a file that is missing and flagged skip-worktree is left out and not deleted.

export const SPARSE = 'core.sparseCheckout';

/** Under these, git drops the flag of every file that is on disk, so that it hides no edit. */
export const SEE_PRESENT_FILES = { [SPARSE]: 'true', 'sparse.expectFilesOutsideOfPatterns': 'false' };

/** Gives a private index the flags of the real one, which has the same paths. */
export async function copySparseFlags(git: Git, index: string): Promise<void> {
  const entries = await git.fields(['ls-files', '-z', '-t']);
  for (const flag of ['--skip-worktree', '--no-skip-worktree']) {
    const paths = entries.filter((entry) => entry.startsWith('S') === (flag === '--skip-worktree'));
    await git.bytes(['update-index', flag, '-z', '--stdin'], {
      input: nulTerminated(paths.map((entry) => entry.slice('S '.length))),
      env: { GIT_INDEX_FILE: index },
    });
  }
}
