import { hash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync, rmSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { PluginContext } from '@repoyoke/core';
import { drawLineInTime, makeTimedFolder } from '@repoyoke/shelf';
import { existsInside } from '../files.ts';

/** Files and folders as set-up left them. It holds wherever they are moved, under the same relative paths. */
export interface Seal {
  entries: Entry[];
  sealedAt: number;
}

interface Entry {
  path: string;
  /** A folder's own entries. Any other came later. */
  names?: string[];
  fingerprint: string;
}

/** A scratch folder, and the means to run programs. */
export interface Workplace {
  folder: string;
  context: PluginContext<unknown>;
}

/** Python writes bytecode beside each module that it imports. It is never sealed, and never handed on. */
const BYTECODE = '__pycache__';
export const isVirtualEnvironment = ({ path }: Pick<Entry, 'path'>): boolean => basename(path) === '.venv';

export async function seal(root: string, paths: string[], place: Workplace, leftOut?: RegExp): Promise<Seal> {
  return withMarker(place, async (marker) => {
    const sealedAt = await drawLineInTime(marker);
    utimesSync(marker, sealedAt / 1000, sealedAt / 1000);
    // The marker has itself just changed. A `find` that compares whole seconds does not see that.
    const trial = await place.context.exec('find', [marker, '-cnewer', marker]);
    if (!trial.stdout) throw new Error('find does not tell times apart finely enough');
    const entries = paths.map((path) => {
      const isFolder = lstatSync(join(root, path)).isDirectory();
      const names = isFolder ? readdirSync(join(root, path)).filter((name) => !leftOut?.test(name)) : undefined;
      return { path, names, fingerprint: fingerprint(root, { path, names }) };
    });
    return { entries, sealedAt };
  });
}

/** Any write, chmod, new link or moved entry gives something a new ctime, and no program can set one back. */
export function isUntouched(root: string, { entries, sealedAt }: Seal, place: Workplace): Promise<boolean> {
  return withMarker(place, async (marker) => {
    // A clock that was set back would date a change before the seal.
    if (!(makeTimedFolder(marker) > sealedAt)) return false;
    if (!entries.every((entry) => existsInside(root, entry.path) && fingerprint(root, entry) === entry.fingerprint))
      return false;
    utimesSync(marker, sealedAt / 1000, sealedAt / 1000);
    const isNewer = ['-cnewer', marker];
    const butBytecode = ['-name', BYTECODE, '-prune', '-o', '!', '-type', 'd', ...isNewer];
    const others = entries.filter((entry) => !isVirtualEnvironment(entry));
    return (
      !(await mayHold(isNewer, root, others, place)) &&
      !(await mayHold(butBytecode, root, entries.filter(isVirtualEnvironment), place))
    );
  }).catch(() => false);
}

/** What has been put directly into the sealed folders since. */
export function additionsTo(root: string, { entries }: Seal): string[] {
  return entries.flatMap(({ path, names }) => {
    const sealed = new Set(names);
    return names ? readdirSync(join(root, path)).flatMap((name) => (sealed.has(name) ? [] : join(path, name))) : [];
  });
}

export function dropBytecode(root: string, { entries }: Seal): void {
  for (const { path } of entries.filter(isVirtualEnvironment))
    for (const folder of walk(join(root, path)).bytecode) rmSync(folder, { recursive: true });
}

/** True too if `find` fails. It is quicker at a walk than Node, and leaves this thread to the other repos. */
async function mayHold(test: string[], cwd: string, entries: Entry[], { context }: Workplace): Promise<boolean> {
  const starts = entries.flatMap(({ path, names = [] }) => names.map((name) => `./${path}/${name}`));
  if (starts.length === 0) return false;
  const { exitCode, stdout } = await context.exec('find', [...starts, ...test, '-print', '-quit'], { cwd });
  return exitCode !== 0 || stdout !== '';
}

/** The entry's own ctime is left out, since it changes when the entry is moved. */
function fingerprint(root: string, { path, names }: Omit<Entry, 'fingerprint'>): string {
  const location = join(root, path);
  const stats = lstatSync(location);
  const facts: unknown[] = [stats.mode, stats.uid, stats.gid];
  if (stats.isSymbolicLink()) facts.push(readlinkSync(location));
  else if (stats.isFile()) facts.push(hash('sha256', readFileSync(location)));
  else if (isVirtualEnvironment({ path })) facts.push(walk(location).layout);
  else facts.push(names?.map((name) => lstatSync(`${location}/${name}`)).map(({ ino, ctimeMs }) => [ino, ctimeMs]));
  return hash('sha256', JSON.stringify(facts));
}

interface Walked {
  layout: unknown[];
  bytecode: string[];
}

/** Bytecode changes the ctime of the folder that it lands in, so folders are proved by what they list. */
function walk(folder: string, found: Walked = { layout: [], bytecode: [] }): Walked {
  const { ino, mode } = lstatSync(folder);
  found.layout.push(ino, mode);
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.name === BYTECODE) found.bytecode.push(join(folder, entry.name));
    else found.layout.push(entry.name);
    if (entry.name !== BYTECODE && entry.isDirectory()) walk(join(folder, entry.name), found);
  }
  return found;
}

async function withMarker<Result>({ folder }: Workplace, work: (marker: string) => Promise<Result>): Promise<Result> {
  const marker = join(folder, crypto.randomUUID());
  return work(marker).finally(() => rmSync(marker, { recursive: true, force: true }));
}
