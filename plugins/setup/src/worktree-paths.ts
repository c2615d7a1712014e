import { diskPath, lstatIfPresent, nulTerminated, parentsOf, RepoyokeError } from '@repoyoke/core';
import type { RawPath, TaskRepo } from '@repoyoke/core';

/** Those of the paths that the worktree's ignore rules cover. */
export async function ignoredAmong(repo: TaskRepo, paths: RawPath[]): Promise<RawPath[]> {
  if (paths.length === 0) return [];
  // check-ignore refuses literal pathspecs. A leading `./` keeps a name from reading as pathspec magic.
  const { exitCode, stdout, stderr } = await repo.git.attempt(
    ['--no-literal-pathspecs', 'check-ignore', '--no-index', '-z', '--stdin'],
    { input: nulTerminated(paths.map((path) => `./${path}`)) },
  );
  if (exitCode > 1) throw new RepoyokeError('unexpected', `git check-ignore failed in ${repo.name}: ${stderr}`);
  return stdout
    .toString('latin1')
    .split('\0')
    .slice(0, -1)
    .map((path) => path.slice('./'.length));
}

/** False when a link or a file stands where a folder above the path should be, which could lead out of `root`. */
export function isReachable(root: string, path: RawPath): boolean {
  return parentsOf(path).every((parent) => lstatIfPresent(diskPath(root, parent))?.isDirectory() ?? true);
}
