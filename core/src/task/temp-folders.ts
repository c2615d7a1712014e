import { mkdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { realPath } from '../support/files.ts';
import type { OpenTask } from './open-task.ts';

/** A temporary folder is on record before it exists, since it may come to hold a copy of a login. */
export function makeTempFolder(task: OpenTask): string {
  const folder = join(
    realPath(task.runtime.env.TMPDIR || tmpdir()),
    `repoyoke-agent-${crypto.randomUUID().slice(0, 8)}`,
  );
  task.record.temp_folders.push(folder);
  task.save();
  mkdirSync(folder, { mode: 0o700 });
  return folder;
}

/** Deletes the temporary folders of this command, and any that a killed one left. */
export function removeTempFolders(task: OpenTask): void {
  for (const folder of task.record.temp_folders.splice(0)) {
    try {
      rmSync(folder, { recursive: true, force: true });
    } catch {
      task.warn(`The temporary folder ${folder} could not be deleted.`);
    }
  }
}
