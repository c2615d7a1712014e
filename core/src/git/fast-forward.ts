import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Git, TreeChange } from '../contract/git.ts';
import { nulTerminated } from './paths.ts';
import { gitFailure } from './runner.ts';
import { applyToIndex, diffTrees, SUBMODULE_MODE } from './trees.ts';

/** The only way in which repoyoke changes a checkout. The flags overrule the settings that would do anything else. */
export async function fastForward(git: Git, branch: string, commit: string): Promise<void> {
  const args = ['merge', '--quiet', '--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore', commit];
  const options = { config: { [`branch.${branch}.mergeOptions`]: '' }, uninterruptible: true };
  const result = await git.attempt(args, options);
  if (result.exitCode === 0) return;

  // Git does not know the files of a fast-forward that was cut short for its own, until they are staged.
  const isUnmoved = (await git.attempt(['merge-base', '--is-ancestor', 'HEAD', commit])).exitCode === 0;
  const arrived = isUnmoved ? await alreadyOnDisk(git, await diffTrees(git, 'HEAD', commit)) : [];
  if (arrived.length === 0) throw gitFailure(args, `the checkout of ${branch}`, result);
  const input = nulTerminated(arrived.map(({ rawPath }) => rawPath));
  await git.bytes(['update-index', '--add', '--replace', '-z', '--stdin'], { input });
  await git.bytes(args, options);
}

/** The changes whose new file the checkout has already, to the byte and the mode. */
export async function alreadyOnDisk(git: Git, changes: readonly TreeChange[]): Promise<TreeChange[]> {
  const files = changes.filter(({ after }) => after && after.mode !== SUBMODULE_MODE);
  if (files.length === 0) return [];
  const folder = mkdtempSync(join(tmpdir(), 'repoyoke-'));
  try {
    const index = join(folder, 'index');
    await applyToIndex(git, index, files);
    const different = new Set(await git.fields(['ls-files', '-z', '--modified'], { env: { GIT_INDEX_FILE: index } }));
    return files.filter(({ rawPath }) => !different.has(rawPath));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
