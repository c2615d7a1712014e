import { basename, join } from 'node:path';
import { pathsInUse } from '../process/in-use.ts';
import { listFolder, movePath } from '../support/files.ts';
import type { OpenTask } from './open-task.ts';
import { Rescue } from './rescue.ts';
import type { Worktree } from '../worktree/worktree.ts';

// A verdict on a folder that an editor can still save into is worth nothing. So worktrees are first moved to a place
// that nobody knows, and then judged.

/** Gives the worktrees that some program can write to all the same, since it was inside before. */
export function moveOutOfReach(task: OpenTask): Set<Worktree> {
  const moved = task.repos.filter((repo) => repo.isPresent());
  for (const repo of moved) {
    const place = join(waitingPlace(task, repo), crypto.randomUUID());
    movePath(repo.path, place);
    repo.relocate(place);
  }
  const inUse = pathsInUse();
  return new Set(moved.filter(({ path }) => inUse.includes(basename(path))));
}

/** Puts back whatever is still out of reach, also after a kill. */
export function bringBack(task: OpenTask): void {
  for (const repo of task.repos) {
    if (repo.path !== repo.record.path) repo.relocate(repo.record.path);
    for (const name of listFolder(waitingPlace(task, repo))) {
      rescueNewcomer(task, repo);
      movePath(join(waitingPlace(task, repo), name), repo.path);
      repo.forget();
    }
  }
}

/** An editor makes the worktree's folder again for the file that it saves. */
export function rescueNewcomer(task: OpenTask, repo: Worktree): void {
  if (!repo.isPresent()) return;
  const place = new Rescue(task).placeFor('files', repo.name);
  movePath(repo.path, place);
  task.warn(`What was put at ${repo.path} while it was being removed is now in ${place}.`);
}

function waitingPlace(task: OpenTask, repo: Worktree): string {
  return join(task.stateFolder, 'leaving', repo.name);
}
