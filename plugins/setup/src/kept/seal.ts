import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { PluginContext } from '@repoyoke/core';
import { drawLineInTime, makeTimedFolder } from '@repoyoke/shelf';

/** One `node_modules` folder as its install left it. */
export interface SealedModules {
  /** From the top of the worktree. */
  path: string;
  /** Its entries. Any other is a cache that a tool added later, and is left behind. */
  names: string[];
  /** Of the folder and those entries. */
  fingerprint: string;
  sealedAt: number;
}

/** A scratch folder, and the means to run programs. */
export interface Workplace {
  folder: string;
  context: PluginContext<unknown>;
}

export async function sealFolder(location: string, path: string, place: Workplace): Promise<SealedModules> {
  const names = readdirSync(location);
  const marker = join(place.folder, crypto.randomUUID());
  const sealedAt = await drawLineInTime(marker);
  utimesSync(marker, sealedAt / 1000, sealedAt / 1000);
  // The marker has itself just changed. A `find` that compares whole seconds does not see that.
  const trial = await place.context.exec('find', [marker, '-cnewer', marker]);
  if (!trial.stdout) throw new Error('find does not tell times apart finely enough');
  const sealed = { path, names, fingerprint: fingerprint(location, names), sealedAt };
  if (await mayHold(['-type', 'l', '-lname', '/*'], location, names, place))
    throw new Error(`${path} has an absolute link`);
  return sealed;
}

/** Any write, chmod, new link or moved entry gives something a new ctime, and no program can set one back. */
export async function isUntouched(location: string, sealed: SealedModules, place: Workplace): Promise<boolean> {
  const { names, sealedAt } = sealed;
  try {
    const marker = join(place.folder, crypto.randomUUID());
    // A clock that was set back would date a change before the seal.
    if (!(makeTimedFolder(marker) > sealedAt) || fingerprint(location, names) !== sealed.fingerprint) return false;
    utimesSync(marker, sealedAt / 1000, sealedAt / 1000);
    return !(await mayHold(['-cnewer', marker], location, names, place));
  } catch {
    return false;
  }
}

/** True too if `find` fails. It is quicker at a walk than Node, and leaves this thread to the other repos. */
async function mayHold(test: string[], cwd: string, names: string[], { context }: Workplace): Promise<boolean> {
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
