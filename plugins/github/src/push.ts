import { join } from 'node:path';
import { RepoyokeError } from '@repoyoke/core';
import type { TaskRepo } from '@repoyoke/core';
import { userSetting } from './remotes.ts';
import type { Remote } from './remotes.ts';

/**
 * Sends one commit to the task's branch and nothing else: no tag, no submodule, never with force. Pushing the commit,
 * not the local branch, also leaves no upstream behind.
 */
export async function push(repo: TaskRepo, remote: Remote, commit: string): Promise<void> {
  // Git LFS uploads its files in the user's pre-push hook.
  const hooks = (await userSetting(repo, 'core.hooksPath')) ?? join(repo.commonDir, 'hooks');
  const refspec = `${commit}:refs/heads/${repo.branch}`;
  const { exitCode, stdout, stderr } = await repo.sourceGit.attempt(
    ['push', '--porcelain', '--no-follow-tags', '--recurse-submodules=no', '--', remote.name, refspec],
    { config: { 'core.hooksPath': hooks }, env: { GIT_LITERAL_PATHSPECS: '0' } },
  );
  if (exitCode === 0) return;

  if (/^!\t.*\t\[rejected\]/m.test(stdout.toString())) {
    const message = `${repo.branch} on ${remote.name} has commits that the task does not, and is never overwritten.`;
    throw new RepoyokeError('refused', message, {
      reason: 'diverged',
      hints: [
        `To see them, in ${repo.source}: git fetch ${remote.name} ${repo.branch} && git log ${commit}..FETCH_HEAD`,
        'If they are from an earlier task of this id, delete that branch on GitHub.',
      ],
    });
  }
  const output = `${stdout}${stderr}`.trim().split('\n').slice(-20).join('\n');
  throw new RepoyokeError('command', `The push to ${remote.name} failed:\n${output}`, { reason: 'push' });
}

/** The user's own commits that the task was cut from, and that the remote's integration branch is not known to have. */
export async function countUnpushed(repo: TaskRepo, remote: Remote, base: string): Promise<number> {
  const known = `refs/remotes/${remote.name}/${repo.integrationBranch}`;
  const { exitCode, stdout } = await repo.sourceGit.attempt(['rev-list', '--count', `${known}..${base}`, '--']);
  return exitCode === 0 ? Number(stdout.toString()) : 0;
}
