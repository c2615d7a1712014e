import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { RoomRequest } from '../contract/hooks.ts';
import type { CommandRun } from '../contract/report.ts';
import { isRepoyokeError } from '../errors.ts';
import { trash } from '../store/trash.ts';
import { removeFile } from '../support/files.ts';
import type { OpenTask } from '../task/open-task.ts';
import { commandFailure, setupRequest } from '../task/repo-command.ts';
import type { Worktree } from '../worktree/worktree.ts';
import type { Furnished, Furnishing } from './furnishing.ts';

/** Runs the `setupRoom` taps for one repo. A step that fails, or a plugin's verdict on the files, goes to `failures`. */
export async function setUpInRoom(
  task: OpenTask,
  repo: Worktree,
  room: Furnished,
  { contents, use, links, previousLanded }: Furnishing & Pick<RoomRequest, 'links' | 'previousLanded'>,
): Promise<void> {
  const { previous, folder } = room.checkouts.get(repo)!;
  const stateFolder = join(folder, 'state');
  const log = task.logFile(`room-${repo.name}${room.holdsBaseCode ? '-base' : ''}`);
  mkdirSync(stateFolder, { recursive: true });
  removeFile(log);
  const runs: CommandRun[] = [];
  try {
    await task.hooks.setupRoom.promise({
      ...setupRequest(task, repo, { room, links, log, runs }),
      use,
      tree: contents.get(repo)!.tree,
      trees: task.repos.map((each) => contents.get(each)!.tree),
      previous,
      previousLanded,
      stateFolder,
    });
  } catch (error) {
    if (!isRepoyokeError(error) || error.kind !== 'command') throw error;
    const unrun = {
      repo: repo.name,
      command: 'set-up',
      passed: false,
      exit_code: null,
      duration_ms: 0,
      confined: true,
      output: '',
      log,
    };
    const run = runs.findLast(({ passed }) => !passed) ?? unrun;
    // A plugin may know better than the command's own output what is wrong, and how to mend it.
    const isExplained = run === unrun || error.message !== commandFailure(task, 'setup', [run]).message;
    const explained = { output: task.redact(room.asInTask(error.message)), hints: error.hints.map(room.asInTask) };
    room.failures.set(repo, isExplained ? { ...run, ...explained } : run);
  } finally {
    trash(task.runtime.store, previous);
  }
}
