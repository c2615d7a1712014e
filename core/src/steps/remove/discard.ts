import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { mapConcurrently } from '../../support/concurrency.ts';
import { copyTree, lstatIfPresent, movePath, removeFile } from '../../support/files.ts';
import type { OpenTask } from '../../task/open-task.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import type { Holdings } from './loss-check.ts';
import type { Rescue } from '../../task/rescue.ts';

// A discard keeps whole folders rather than what git makes of them. That is instant, exact to the byte, and holds what
// git cannot: ignored files, nested repositories, a merge that is under way.

export const SAVED_STATE = 'task';

/** Saves all but the worktrees' folders. After this, the discard can be finished or undone from any point. */
export async function saveForRestore(task: OpenTask, rescue: Rescue, holdings: Holdings[]): Promise<void> {
  const tips = { ...rescue.manifest.tips };
  await mapConcurrently(holdings, async ({ repo, tip, strays }) => {
    await rescue.pin(repo, [...(tip ? [tip] : []), ...strays]);
    tips[repo.name] = tip ?? tips[repo.name] ?? null;
    if (repo.isRegistered()) copyTree(repo.gitDir, rescue.placeFor('git', repo.name));
  });
  if (!rescue.manifest.tips) copyTree(task.stateFolder, join(rescue.folder, SAVED_STATE));
  rescue.manifest.tips = tips;
  rescue.save();
}

export function moveIntoRescue(rescue: Rescue, repo: Worktree): void {
  if (!repo.isPresent()) return;
  const linked = repo.isLinked();
  const saved = rescue.placeFor('worktrees', repo.name);
  // If it is taken, something has made the folder again since a discard that was cut short.
  const place =
    existsSync(saved) || !lstatIfPresent(repo.path)?.isDirectory()
      ? rescue.placeFor('files', `${repo.name}-${Date.now()}`)
      : saved;
  movePath(repo.path, place);
  // Git hands the name in the pointer to the next worktree, which a command run here would then act on.
  if (linked) removeFile(join(place, '.git'));
}
