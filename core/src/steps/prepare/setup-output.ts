import { join } from 'node:path';
import { diskPath, displayPath } from '../../git/paths.ts';
import { diffTrees } from '../../git/trees.ts';
import { lstatIfPresent, statSignature } from '../../support/files.ts';
import { listSome } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { stampToolFolders } from '../../worktree/tool-folders.ts';
import type { AfterSetup, Worktree } from '../../worktree/worktree.ts';

// Tells what set-up made from what was there before it, such as a person's fix for an attempt that failed.

/**
 * After a kill the start is still on record, so what that attempt changed is not committed either. The ignored files
 * that are there by now may be a person's, and never count as set-up's.
 */
export function noteStart(repo: Worktree): Promise<void> {
  return noteFreshStart(repo, repo.afterSetup.read()?.start?.tree);
}

/** Without `from`, for a worktree that may have been worked in since any such kill. */
export async function noteFreshStart(repo: Worktree, from?: string): Promise<void> {
  const known = repo.afterSetup.read();
  const tree = from ?? (await (known ? repo.snapshots.take() : repo.tip())).tree;
  const untracked = known ? await untrackedSignatures(repo) : {};
  const toolFolders = known && (await stampSoFar(repo, known));
  repo.afterSetup.write({ changes: {}, untracked: {}, ...known, toolFolders, start: { tree, untracked } });
}

/** Of a build folder that is there before any set-up has ended, nothing says who filled it. */
async function stampSoFar(repo: Worktree, { toolFolders }: AfterSetup): Promise<AfterSetup['toolFolders']> {
  return toolFolders ?? ((await repo.inventory()).disposable.length > 0 ? { time: 0, inodes: {} } : undefined);
}

export async function noteUntracked(repo: Worktree): Promise<void> {
  const known = started(repo);
  for (const [path, signature] of Object.entries(await untrackedSignatures(repo))) {
    // A file that was not set-up's before stays somebody's own, even if set-up has now written to it.
    if (known.start.untracked[path] === known.untracked[path]) known.untracked[path] = signature;
  }
  repo.afterSetup.write(known);
}

export async function noteChanges(task: OpenTask, repo: Worktree): Promise<void> {
  const { start, ...known } = started(repo);

  const work = new Set(
    (await diffTrees(repo.git, (await repo.head()).tree!, start.tree)).map(({ rawPath }) => rawPath),
  );
  const changes = (await diffTrees(repo.git, start.tree, (await repo.snapshots.take()).tree)).filter(
    ({ rawPath }) => !work.has(rawPath),
  );
  for (const { rawPath, after } of changes) known.changes[rawPath] = after;
  const { links } = task.site;
  const labels = changes
    .filter(({ rawPath }) => !links.includes(join(repo.path, displayPath(rawPath))))
    .map(({ rawPath }) => repo.label(displayPath(rawPath)));
  if (labels.length > 0)
    task.warn(`Set-up changed ${listSome(labels)}. That is not committed unless it is edited further.`);
  task.record.setup_changes = [...new Set([...task.record.setup_changes, ...labels])].sort();
  known.toolFolders ??= stampToolFolders(
    repo.path,
    (await repo.inventory()).disposable,
    join(task.stateFolder, 'clock'),
  );
  repo.afterSetup.write(known);
  if (changes.length > 0) repo.snapshots.forget();
}

function started(repo: Worktree): Required<AfterSetup> {
  return repo.afterSetup.read() as Required<AfterSetup>;
}

async function untrackedSignatures(repo: Worktree): Promise<Record<string, string>> {
  const { untracked, nestedGit } = await repo.inventory();
  // A folder's signature says nothing of what is in it, so only a submodule's `.git` file can count as set-up's.
  const pointers = nestedGit.filter((path) => lstatIfPresent(diskPath(repo.path, path))?.isFile());
  return Object.fromEntries(
    [...untracked, ...pointers].map((path) => [path, statSignature(diskPath(repo.path, path))]),
  );
}
