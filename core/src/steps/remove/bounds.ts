import { statfsSync } from 'node:fs';
import { join } from 'node:path';
import type { Runtime } from '../../runtime.ts';
import { timeStamp, type Store } from '../../store/store.ts';
import { trash } from '../../store/trash.ts';
import { listFolder, lstatIfPresent } from '../../support/files.ts';
import { plural } from '../../support/text.ts';
import { DAY_MS, RESCUE_DAYS, SET_ASIDE } from '../../task/rescue.ts';

// What finished tasks leave grows with each removal, so each removal keeps it within bounds.

const MOST_SET_ASIDE = 5;
const MOST_LOG_BYTES = 200 * 1024 * 1024;
const LITTLE_SPACE = 5 * 1024 ** 3;

export function keepWithinBounds({ store, emit }: Runtime): void {
  const setAside = pathsIn(join(store.root, SET_ASIDE)).sort();
  for (const folder of setAside.slice(0, -MOST_SET_ASIDE)) trash(store, folder);
  dropOldestLogs(store);
  const text = whyPruneIsDue(store);
  if (text) emit({ type: 'note', text });
}

/** Only `prune` may delete a rescue. */
function whyPruneIsDue({ root }: Store): string | undefined {
  const names = pathsIn(join(root, 'rescued'))
    .flatMap(listFolder)
    .filter((name) => !name.startsWith('.'));
  // A rescue's name starts with its time.
  const old = names.filter((name) => name < timeStamp(Date.now() - RESCUE_DAYS * DAY_MS)).length;
  if (old > 0) return `"repoyoke prune" would drop ${plural(old, 'rescue')} older than ${RESCUE_DAYS} days.`;
  const { bavail, bsize } = statfsSync(root);
  if (names.length === 0 || bavail * bsize > LITTLE_SPACE) return undefined;
  return `The disk is nearly full. "repoyoke prune --rescued" drops the files that were rescued from finished tasks.`;
}

function dropOldestLogs(store: Store): void {
  const tasks = [
    ...listFolder(join(store.root, 'tasks')).map((id) => ({
      folder: store.stateFolder(id),
      isFinished: () => store.peek(id)?.step === null,
    })),
    ...pathsIn(join(store.root, 'history'))
      .flatMap(pathsIn)
      .map((folder) => ({ folder, isFinished: () => true })),
  ];
  const logs = tasks.map(({ folder, isFinished }) => {
    const files = pathsIn(join(folder, 'logs')).flatMap((file) => lstatIfPresent(file) ?? []);
    const bytes = files.reduce((sum, { size }) => sum + Number(size), 0);
    return { folder, isFinished, bytes, written: Math.max(0, ...files.map(({ mtimeMs }) => Number(mtimeMs))) };
  });
  let total = 0;
  for (const { folder, isFinished, bytes } of logs.sort((a, b) => b.written - a.written)) {
    total += bytes;
    if (total > MOST_LOG_BYTES && bytes > 0 && isFinished()) trash(store, join(folder, 'logs'));
  }
}

function pathsIn(folder: string): string[] {
  return listFolder(folder).map((name) => join(folder, name));
}
