import type { RawPath } from '../contract/git.ts';
import type { Checkout } from '../contract/task.ts';
import { nulTerminated } from './paths.ts';
import { gitFailure } from './runner.ts';

/** Those of the paths that the worktree's ignore rules cover, tracked or not. */
export async function ignoredAmong(repo: Pick<Checkout, 'git' | 'path'>, paths: RawPath[]): Promise<RawPath[]> {
  if (paths.length === 0) return [];
  const args = ['check-ignore', '--no-index', '--stdin', '-z'];
  // check-ignore refuses literal pathspecs. The `./` keeps a leading colon from being read as magic.
  const input = nulTerminated(paths.map((path) => `./${path}`));
  const result = await repo.git.attempt(args, { input, env: { GIT_LITERAL_PATHSPECS: '0' } });
  if (result.exitCode !== 0 && result.exitCode !== 1) throw gitFailure(args, repo.path, result);
  const fields = result.stdout.toString('latin1').split('\0');
  return fields.slice(0, -1).map((path) => path.slice('./'.length));
}
