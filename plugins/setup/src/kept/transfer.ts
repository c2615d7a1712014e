import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { diskPath, parentsOf, rawPathOf, statSignature } from '@repoyoke/core/helpers';
import { existsInside, moveInside, placeInside } from '../files.ts';
import { additionsTo, isUntouched, seal, type Seal, type Workplace } from './seal.ts';

/** Both clone the data where the file system can, and copy it elsewhere. */
const COPY_FLAGS = process.platform === 'darwin' ? ['-cRp'] : ['-a', '--reflink=auto'];

/** Moves what is sealed to the same paths under `to`. What tools have added to its folders stays under `from`. */
export function moveSealed(from: string, to: string, sealed: Seal): void {
  const inTheWay = sealed.entries.find(({ path }) => existsInside(to, path));
  if (inTheWay) throw new Error(`${inTheWay.path} is in the way`);
  for (const { path } of sealed.entries) moveInside(from, to, path);
  for (const path of additionsTo(to, sealed)) moveInside(to, from, path);
}

/** Copies what another task is using. The proof comes last, so that it covers the time of the copy. */
export async function copySealed(from: string, to: string, sealed: Seal, place: Workplace): Promise<Seal | undefined> {
  // A folder that is swapped for another and back shows only in its own ctime.
  const ways = sealed.entries.flatMap(({ path }) => parentsOf(rawPathOf(`${path}/.`)));
  const signatures = (): string => ways.map((way) => statSignature(diskPath(from, way))).join();
  const before = signatures();
  if (!(await isUntouched(from, sealed, place))) return undefined;

  for (const { path, names } of sealed.entries) {
    const copy = placeInside(to, path);
    if (names) mkdirSync(copy);
    const sources = names?.map((name) => join(path, name)) ?? [path];
    if (sources.length === 0) continue;
    const args = [...COPY_FLAGS, '--', ...sources, names ? copy : dirname(copy)];
    if ((await place.context.exec('cp', args, { cwd: from })).exitCode !== 0) return undefined;
  }
  if (!(await isUntouched(from, sealed, place)) || signatures() !== before) return undefined;
  return seal(
    to,
    sealed.entries.map(({ path }) => path),
    place,
  );
}
