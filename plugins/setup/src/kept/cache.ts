import { join, normalize } from 'node:path';
import { ignoredAmong, lstatIfPresent, rawPathOf } from '@repoyoke/core/helpers';
import { detectInstallers } from '@repoyoke/ecosystems';
import { existsInside, moveInside } from '../files.ts';
import { tryKeeping, type Job } from '../job.ts';

/** Nothing proves these folders untouched, so a room keeps them only from code that has landed. */
export async function restoreCache(job: Job): Promise<void> {
  const { repo, root, room, checkout } = job;
  if (!room?.previousLanded) return;
  const named = repo.setup.cache ?? detectInstallers(root).flatMap(({ cache = [] }) => cache);
  for (const path of named.map((folder) => normalize(folder).replace(/\/$/, ''))) {
    const isFolder = existsInside(room.previous, path) && lstatIfPresent(join(room.previous, path))!.isDirectory();
    if (!isFolder || existsInside(root, path)) continue;
    await tryKeeping(job, async () => {
      if ((await ignoredAmong(checkout, [rawPathOf(`${path}/`)])).length > 0) moveInside(room.previous, root, path);
    });
  }
}
