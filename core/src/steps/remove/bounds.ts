import { join } from 'node:path';
import type { Runtime } from '../../runtime.ts';
import type { Store } from '../../store/store.ts';
import { trash } from '../../store/trash.ts';
import { listFolder, lstatIfPresent } from '../../support/files.ts';
import { plural } from '../../support/text.ts';
import { RESCUE_DAYS, SET_ASIDE } from '../../task/rescue.ts';

// What finished tasks leave grows with each removal, so each removal keeps it within bounds.

const MOST_SET_ASIDE = 5;
const MOST_LOG_BYTES = 200 * 1024 * 1024;

export function keepWithinBounds({ store, emit }: Runtime): void {
  const setAside = pathsIn(join(store.root, SET_ASIDE)).sort();
  for (const folder of setAside.slice(0, -MOST_SET_ASIDE)) trash(store, folder);
  dropOldestLogs(store);

  // A rescue's name starts with its time, and only `prune` may delete it.
  const dueBefore = new Date(Date.now() - RESCUE_DAYS * 86_400_000).toISOString().replaceAll(/[-:.]/g, '');
  const due = pathsIn(join(store.root, 'rescued')).flatMap((task) =>
    listFolder(task).filter((name) => name < dueBefore),
  );
  if (due.length > 0)
    emit({
      type: 'note',
      text: `"repoyoke prune" would drop ${plural(due.length, 'rescue')} older than ${RESCUE_DAYS} days.`,
    });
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
