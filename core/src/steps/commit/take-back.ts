import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { diskPath, displayPath, isReachable, nulTerminated } from '../../git/paths.ts';
import { applyToIndex, SUBMODULE_MODE } from '../../git/trees.ts';
import { lstatIfPresent, removeFile } from '../../support/files.ts';
import { listSome } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { Rescue } from '../../task/rescue.ts';
import type { Worktree } from '../../worktree/worktree.ts';

/**
 * Applies what hooks made of the tree `given` to the worktree. Each file is replaced in one step, and none if somebody
 * has edited the worktree since: the hooks then run again.
 */
export async function takeHookChanges(task: OpenTask, repo: Worktree, given: string, left: string): Promise<void> {
  if (given === left || (await repo.snapshots.take()).tree !== given) return;
  const changes = (await repo.history.diff(given, left)).filter(
    ({ before, after }) => ![before?.mode, after?.mode].includes(SUBMODULE_MODE),
  );
  const rescue = new Rescue(task);
  const remaining = new Set((await repo.history.diff((await repo.tip()).tree, left)).map(({ rawPath }) => rawPath));
  const undone = changes
    .filter(({ rawPath }) => !remaining.has(rawPath))
    .map(({ rawPath }) => repo.label(displayPath(rawPath)));
  if (undone.length > 0) {
    await rescue.pin(repo, [given]);
    task.warn(`Commit hooks undid the changes to ${listSome(undone)}. The files as they were are in tree ${given}.`);
  }

  const staging = join(task.stateFolder, 'hook-output', repo.name);
  const git = repo.gitFor(staging, `${staging}.index`);
  rmSync(staging, { recursive: true, force: true });
  removeFile(`${staging}.index.lock`);
  mkdirSync(staging, { recursive: true });
  await git.bytes(['read-tree', left]);
  await git.bytes(['checkout-index', '-z', '--stdin'], {
    input: nulTerminated(changes.filter(({ after }) => after).map(({ rawPath }) => rawPath)),
  });

  repo.forgetFiles();
  if ((await repo.snapshots.take()).tree !== given) return;
  for (const { rawPath, before, after } of changes.toSorted((a, b) => Number(!!a.after) - Number(!!b.after))) {
    const file = diskPath(repo.path, rawPath);
    if (!isReachable(repo.path, rawPath)) continue;
    // What stands in the place of a new file is an ignored one of the task's.
    if (!before && lstatIfPresent(file)) rescue.move(repo, rawPath);
    mkdirSync(diskPath(repo.path, dirname(rawPath)), { recursive: true });
    if (after) renameSync(diskPath(staging, rawPath), file);
    else removeFile(file);
  }
  // A file that the hooks added by force would be ignored again.
  await applyToIndex(
    repo.git,
    join(repo.gitDir, 'index'),
    changes.filter(({ before }) => !before),
  );
  repo.forgetFiles();
}
