import type { Context } from '../grants.ts';

/** Bubblewrap's arguments to show the folders as one, the first on top, under a layer that is thrown away. */
export function layerArgs(folders: string[], at: string): string[] {
  return [...folders.toReversed().flatMap((folder) => ['--overlay-src', folder]), '--tmp-overlay', at];
}

const verdicts = new Map<string, boolean>();

/**
 * Those of the folders that can be layered. That takes bubblewrap 0.11, Linux 5.11, and a file system that allows it,
 * so each folder is tried once. Nearly always one trial settles them all.
 */
export async function layerable(bubblewrap: string, folders: string[], context: Context): Promise<string[]> {
  const works = async (some: string[]): Promise<boolean> => {
    const layers = some.flatMap((folder, at) => layerArgs([folder], `/dev/${at}`));
    const args = ['--ro-bind', '/', '/', '--dev', '/dev', ...layers, '--', '/bin/sh', '-c', ':'];
    return (await context.exec(bubblewrap, args, { cwd: '/', timeoutMs: 20_000 })).exitCode === 0;
  };
  const untried = folders.filter((folder) => !verdicts.has(bubblewrap + folder));
  const allWork = untried.length === 0 || (await works(untried));
  await Promise.all(
    untried.map(async (folder) => verdicts.set(bubblewrap + folder, allWork || (await works([folder])))),
  );
  return folders.filter((folder) => verdicts.get(bubblewrap + folder));
}
