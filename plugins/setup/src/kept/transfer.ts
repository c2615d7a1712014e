import { mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diskPath, isReachable, parentsOf, rawPathOf, statSignature } from '@repoyoke/core/helpers';
import type { Install } from './in-use.ts';
import { readInstall } from './in-use.ts';
import { isUntouched, sealFolder } from './seal.ts';
import type { Workplace, SealedModules } from './seal.ts';

// Outside a worktree an install is a parcel: a folder that holds its `node_modules` folders under their numbers.

/** Both clone the data where the file system can, and copy it elsewhere. */
const COPY_FLAGS = process.platform === 'darwin' ? ['-cRp'] : ['-a', '--reflink=auto'];

/** Moves an install out of its worktree, and what tools have added to it into `waste`. */
export function pack(install: Install, parcel: string, waste: string): void {
  mkdirSync(parcel);
  for (const [number, { path, names }] of install.folders.entries()) {
    const packed = join(parcel, String(number));
    if (!isReachable(install.worktree, rawPathOf(`${path}/.`))) throw new Error(`${path} is no longer a folder`);
    renameSync(join(install.worktree, path), packed);
    dropAdditions(packed, names, waste);
  }
  writeFileSync(join(parcel, 'install.json'), JSON.stringify(install));
}

/** The folders of a parcel from the shelf, if nothing in them has changed since they were installed. */
export async function inspect(parcel: string, place: Workplace): Promise<SealedModules[] | undefined> {
  const folders = readInstall(join(parcel, 'install.json'))?.folders;
  if (!folders || !(await areUntouched(folders, (_, number) => join(parcel, String(number)), place))) return undefined;
  folders.forEach(({ names }, number) => dropAdditions(join(parcel, String(number)), names, place.folder));
  return folders;
}

/** Copies an install that another task is using. The proof comes last, so that it covers the time of the copy. */
export async function copyInUse(
  { worktree, folders }: Install,
  parcel: string,
  place: Workplace,
): Promise<SealedModules[] | undefined> {
  const untouched = (): Promise<boolean> => areUntouched(folders, ({ path }) => join(worktree, path), place);
  // A folder that is swapped for another and back shows only in its own ctime.
  const ways = folders.flatMap(({ path }) => parentsOf(rawPathOf(`${path}/.`)));
  const signatures = (): string => ways.map((way) => statSignature(diskPath(worktree, way))).join();
  const before = signatures();
  if (!(await untouched())) return undefined;

  for (const [number, { path, names }] of folders.entries()) {
    const copy = join(parcel, String(number));
    mkdirSync(copy, { recursive: true });
    if (names.length === 0) continue;
    const { exitCode } = await place.context.exec('cp', [...COPY_FLAGS, '--', ...names, copy], {
      cwd: join(worktree, path),
    });
    if (exitCode !== 0) return undefined;
  }
  if (!(await untouched()) || signatures() !== before) return undefined;
  return Promise.all(folders.map(({ path }, number) => sealFolder(join(parcel, String(number)), path, place)));
}

export function unpack(parcel: string, folders: SealedModules[], worktree: string): void {
  folders.forEach(({ path }, number) => renameSync(join(parcel, String(number)), join(worktree, path)));
}

async function areUntouched(
  folders: SealedModules[],
  locate: (folder: SealedModules, number: number) => string,
  place: Workplace,
): Promise<boolean> {
  for (const [number, folder] of folders.entries())
    if (!(await isUntouched(locate(folder, number), folder, place))) return false;
  return true;
}

function dropAdditions(folder: string, names: string[], waste: string): void {
  const installed = new Set(names);
  for (const name of readdirSync(folder))
    if (!installed.has(name)) renameSync(join(folder, name), join(waste, crypto.randomUUID()));
}
