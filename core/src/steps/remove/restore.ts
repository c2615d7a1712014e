import { existsSync, renameSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import type { TaskReport } from '../../contract/report.ts';
import { RepoyokeError } from '../../errors.ts';
import { forgetWorktree, registrationOf } from '../../git/worktrees.ts';
import type { Runtime } from '../../runtime.ts';
import { writeStored } from '../../store/json-file.ts';
import { claimPorts } from '../../store/ports.ts';
import { checkTaskId, readRecord } from '../../store/store.ts';
import { trash } from '../../store/trash.ts';
import { copyTree, listFolder, lstatIfPresent, movePath } from '../../support/files.ts';
import { transitions } from '../../task/lifecycle.ts';
import { changeTask, openTaskToGiveUp, withTaskLock, workOn } from '../../task/locked-task.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { dropRescue, listRescues, Rescue, RESCUE_DAYS, rescueFolder, type Manifest } from '../../task/rescue.ts';
import { makeLayoutLinks } from '../../worktree/layout.ts';
import type { Worktree } from '../../worktree/worktree.ts';
import { checkOut, registerWorktree } from '../prepare/create-worktree.ts';
import { SAVED_STATE } from './discard.ts';

/** These tie a git folder to its worktree, and git has just written them anew. */
const REGISTRATION_FILES = ['gitdir', 'commondir', 'locked'];

/** Undoes a release or a discard. The record comes back last, so repeating it finishes one that was cut short. */
export function restoreTask(runtime: Runtime, id: string, { from }: { from?: string } = {}): Promise<TaskReport> {
  const { store } = runtime;
  checkTaskId(id);
  const current = store.read(id);
  if (!from && current?.released && current.step !== null && !current.removing) {
    return changeTask(runtime, id, async (task) => task.mark('takenUpAgain'));
  }
  chooseDiscard(runtime, id, from);
  return withTaskLock(runtime, id, async () => {
    const manifest = chooseDiscard(runtime, id, from);
    if ((store.read(id)?.step ?? null) !== null) {
      throw new RepoyokeError('refused', `A newer task has the id ${id}. Nothing was changed.`, {
        hints: [`repoyoke remove ${id}`, `repoyoke restore ${id} --from ${manifest.name}`],
      });
    }
    const savedState = join(rescueFolder(store, manifest), SAVED_STATE);
    const record = readRecord(join(savedState, 'task.json'))!;
    const task = await openTaskToGiveUp(runtime, record);
    const rescue = new Rescue(task, manifest.name);
    await task.eachRepo((repo) => refuseIfTaken(rescue, repo));
    await task.eachRepo((repo) => task.timed('restore', repo, () => restoreWorktree(task, rescue, repo)));

    makeLayoutLinks(task.folder, task.repos);
    transitions.discardRestored(record);
    record.port = await claimPorts(store, id);
    writeStored(join(savedState, 'task.json'), record);
    store.archive(id);
    movePath(savedState, task.stateFolder);
    return workOn(task, async () => {
      // Anything that had no place to go back to stays saved.
      if (listFolder(join(rescue.folder, 'files')).length === 0) return dropRescue(runtime, manifest);
      delete rescue.manifest.tips;
      rescue.save();
      task.warn(`More files of ${id} are kept under ${join(rescue.folder, 'files')}.`);
    });
  });
}

function chooseDiscard({ store }: Runtime, id: string, from: string | undefined): Manifest {
  const rescues = listRescues(store, id);
  const discards = rescues.filter(
    (manifest) => manifest.tips && existsSync(join(rescueFolder(store, manifest), SAVED_STATE)),
  );
  const chosen = from ? discards.find(({ name }) => name === from) : discards.at(-1);
  if (chosen) return chosen;
  const hints = discards.map(({ name }) => `repoyoke restore ${id} --from ${name}`);
  if (rescues.length > discards.length)
    hints.push(`Single files that were rescued are under ${join(store.root, 'rescued', id)}.`);
  hints.push(`A discard is kept until a prune ${RESCUE_DAYS} days later.`);
  throw new RepoyokeError('usage', `There is no discard ${from ? `${from} ` : ''}of ${id} to restore.`, { hints });
}

async function refuseIfTaken(rescue: Rescue, repo: Worktree): Promise<void> {
  const branch = await repo.readBranch(repo.ref);
  const folderTaken = listFolder(repo.path).length > 0 && !registrationOf(repo.commonDir, repo.path);
  if (!folderTaken && (!branch || branch.commit === rescue.manifest.tips![repo.name])) return;
  throw new RepoyokeError(
    'refused',
    `${repo.name}: ${folderTaken ? repo.path : `the branch ${repo.branch}`} is in use. Nothing was changed.`,
    {
      hints: ['Rename it, then restore again.'],
    },
  );
}

async function restoreWorktree(task: OpenTask, rescue: Rescue, repo: Worktree): Promise<void> {
  const saved = rescue.placeFor('worktrees', repo.name);
  const registered = registrationOf(repo.commonDir, repo.path);
  if (registered && repo.contents().length > 0) return void (repo.record.git_dir = registered);
  if (repo.record.stage === 'planned' && !existsSync(saved)) return;
  trash(task.runtime.store, repo.path);
  await forgetWorktree(repo, repo.path);

  const startAt = (await repo.readBranch(repo.ref)) ? undefined : (rescue.manifest.tips![repo.name] ?? repo.base);
  await registerWorktree(task, repo, startAt);
  const savedGit = rescue.placeFor('git', repo.name);
  for (const name of listFolder(savedGit)) {
    if (!REGISTRATION_FILES.includes(name)) copyTree(join(savedGit, name), join(repo.gitDir, name));
  }
  if (!existsSync(saved)) return void (await checkOut(repo));
  if (!existsSync(join(repo.gitDir, 'index'))) await repo.git.bytes(['read-tree', 'HEAD']);
  // A `.git` that is a repository of its own is work too.
  if (lstatIfPresent(join(saved, '.git'))?.isDirectory())
    movePath(join(saved, '.git'), join(rescue.placeFor('files', repo.name), '.git'));
  renameSync(join(repo.path, '.git'), join(saved, '.git'));
  rmdirSync(repo.path);
  renameSync(saved, repo.path);
}
