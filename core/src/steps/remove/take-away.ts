import { basename, join } from 'node:path';
import type { RawPath } from '../../contract/git.ts';
import { DEPENDENCY_FOLDERS } from '../../git/inventory.ts';
import { diskPath, displayPath } from '../../git/paths.ts';
import { trash } from '../../store/trash.ts';
import { movePath, removeFile } from '../../support/files.ts';
import { listSome } from '../../support/text.ts';
import type { OpenTask } from '../../task/open-task.ts';
import type { Rescue } from '../../task/rescue.ts';
import { changedIn, mayHoldHandiwork } from '../../worktree/tool-folders.ts';
import type { Holdings } from './loss-check.ts';

/** What was kept of one worktree and is worth a word, as people name it. */
export interface Kept {
  rescued: string[];
  dependencies: string[];
}

/** Takes away a worktree that holds no work, and keeps all in it that was made or changed since set-up. */
export async function takeAway(task: OpenTask, rescue: Rescue, held: Holdings, isInUse: boolean): Promise<Kept> {
  const { repo, leftovers, fromSetup, doubtful, toolFolders, strays, index } = held;
  const { store } = task.runtime;
  const named = (path: RawPath): string => repo.label(displayPath(path));
  await rescue.pin(repo, strays);
  for (const path of fromSetup) rescue.copy(repo, path);
  for (const path of [...leftovers, ...doubtful]) rescue.move(repo, path);

  const kept: Kept = { rescued: leftovers.map(named), dependencies: [] };
  const stamp = repo.afterSetup.read()?.toolFolders;
  for (const folder of toolFolders) {
    const changed = changedIn(repo.path, folder, stamp);
    const isDependencies = DEPENDENCY_FOLDERS.has(basename(folder));
    if (changed.length > 0 && mayHoldHandiwork(repo.path, folder, stamp))
      kept[isDependencies ? 'dependencies' : 'rescued'].push(named(folder));
    for (const path of changed) {
      if (isDependencies) movePath(diskPath(repo.path, path), diskPath(join(rescue.dependencies, repo.name), path));
      else rescue.move(repo, path);
    }
    if (isInUse && isDependencies) trash(store, join(repo.path, displayPath(folder)));
  }

  if (isInUse && index) {
    // Whatever that program writes next must be neither deleted nor handed to another task.
    removeFile(join(repo.path, '.git'));
    movePath(repo.path, rescue.placeFor('worktrees', repo.name));
    kept.rescued.push(`the worktree of ${repo.name} (a program is still in it)`);
  } else if (index) {
    await task.hooks.removeWorktree.promise({ task: task.view, repo: repo.view, index, formerPath: repo.record.path });
  }
  trash(store, repo.path);
  return kept;
}

export function describeKept(rescue: Rescue, kept: Kept[]): string | undefined {
  const places = [
    { names: kept.flatMap(({ rescued }) => rescued), place: rescue.folder },
    { names: kept.flatMap(({ dependencies }) => dependencies), place: rescue.dependencies },
  ].filter(({ names }) => names.length > 0);
  if (places.length === 0) return undefined;
  return `Kept, outside git: ${places.map(({ names, place }) => `${listSome(names)} in ${place}`).join('; ')}.`;
}
