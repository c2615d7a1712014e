import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { PluginContext } from '@repoyoke/core';
import { drawLineInTime, makeTimedFolder } from '@repoyoke/shelf';

/** One `node_modules` folder as its install left it. */
export interface SealedFolder {
  /** From the top of the worktree. */
  path: string;
  /** Its entries. Any other is a cache that a tool added later, and is left behind. */
  names: string[];
  /** Of the folder and those entries. */
  fingerprint: string;
  sealedAt: number;
}

/** `find` does the walks, since it is quicker at them than Node and leaves this thread to the other repos. */
export interface Bench {
  folder: string;
  context: PluginContext<unknown>;
}

export async function sealFolder(location: string, path: string, bench: Bench): Promise<SealedFolder> {
  const names = readdirSync(location);
  const sealedAt = await drawLineInTime(join(bench.folder, crypto.randomUUID()));
  const sealed = { path, names, fingerprint: fingerprint(location, names), sealedAt };
  if (await mayHold(['-type', 'l', '-lname', '/*'], location, names, bench))
    throw new Error(`${path} has an absolute link`);
  return sealed;
}

/** Any write, chmod, new link or moved entry gives something a new ctime, and no program can set one back. */
export async function isUntouched(location: string, sealed: SealedFolder, bench: Bench): Promise<boolean> {
  const { names, sealedAt } = sealed;
  try {
    const marker = join(bench.folder, crypto.randomUUID());
    // A clock that was set back would date a change before the seal.
    if (!(makeTimedFolder(marker) > sealedAt) || fingerprint(location, names) !== sealed.fingerprint) return false;
    utimesSync(marker, sealedAt / 1000, sealedAt / 1000);
    return !(await mayHold(['-cnewer', marker], location, names, bench));
  } catch {
    return false;
  }
}

/** True too if `find` fails. */
async function mayHold(test: string[], cwd: string, names: string[], { context }: Bench): Promise<boolean> {
  if (names.length === 0) return false;
  const args = [...names.map((name) => `./${name}`), ...test, '-print', '-quit'];
  const { exitCode, stdout } = await context.exec('find', args, { cwd });
  return exitCode !== 0 || stdout !== '';
}

/** The folder's own ctime is left out, since it changes when the folder is moved. */
function fingerprint(location: string, names: string[]): string {
  const { mode, uid, gid } = lstatSync(location);
  const entries = names.map((name) => lstatSync(`${location}/${name}`)).flatMap(({ ino, ctimeMs }) => [ino, ctimeMs]);
  return createHash('sha256')
    .update(Float64Array.from([mode, uid, gid, ...entries]))
    .digest('hex');
}
