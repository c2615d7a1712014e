import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RepoConfig } from '../contract/config.ts';
import type { Git } from '../contract/git.ts';
import { branchRef } from '../git/refs.ts';
import { withLock } from '../process/lock.ts';
import { readIfPresent } from '../support/files.ts';
import { hideUrlCredentials } from '../support/redact.ts';

/** The branch on a remote that a local one follows. */
export interface Upstream {
  remote: string;
  /** Its full name there. */
  branch: string;
  /** The full name of its fetched copy. */
  ref: string;
}

const FETCH_WAIT_MS = 60_000;
const NO_PROMPTS = { GIT_TERMINAL_PROMPT: '0', GIT_ASKPASS: '', SSH_ASKPASS_REQUIRE: 'never', GCM_INTERACTIVE: '0' };

/** For a branch that follows nothing, as after a push without `-u`. */
export function namesakeOnOrigin(commonDir: string, branch: string): Upstream | undefined {
  const ref = branch.replace(branchRef(''), 'refs/remotes/origin/');
  const isFetched = readIfPresent(join(commonDir, 'config'))?.includes(':refs/remotes/origin/');
  return isFetched ? { remote: 'origin', branch, ref } : undefined;
}

/** Nothing lands on the local branch, and tasks do not start from it, so it may be stale or missing. */
export function followsUpstream({ integration, start_from: start }: RepoConfig): boolean {
  return integration === 'branch' && start === 'upstream';
}

export function nameOf({ ref }: Upstream): string {
  return ref.replace(/^refs\/remotes\//, '');
}

/** A fetch that fails only warns, so that work goes on offline from the last fetched commit. */
export async function fetchUpstream(
  { name, commonDir, git }: { name: string; commonDir: string; git: Git },
  upstream: Upstream,
  warn: (text: string) => void,
): Promise<void> {
  const only = ['--quiet', '--no-tags', '--no-prune', '--no-write-fetch-head', '--no-recurse-submodules'];
  const args = ['fetch', ...only, '--', upstream.remote, `+${upstream.branch}:${upstream.ref}`];
  const { exitCode, stderr } = await withLock(join(commonDir, 'repoyoke-fetch.lock'), () =>
    Promise.race([
      // Without a terminal, ssh cannot ask either.
      git.attempt(args, { env: NO_PROMPTS, uninterruptible: true }),
      sleep(FETCH_WAIT_MS, { exitCode: -1, stderr: 'It took more than a minute.' }, { ref: false }),
    ]),
  );
  if (exitCode === 0) return;
  const cause = hideUrlCredentials(stderr.trim().split('\n')[0]!);
  warn(`${name}: ${nameOf(upstream)} could not be fetched, so its last fetched commit is used. ${cause}`);
}
