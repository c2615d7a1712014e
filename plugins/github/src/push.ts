import { join } from 'node:path';
import { RepoyokeError } from '@repoyoke/core';
import type { Storage, Task, TaskRepo } from '@repoyoke/core';
import { fetchUpstream } from '@repoyoke/core/helpers';
import { userSettings } from './remotes.ts';
import type { Remote, Route } from './remotes.ts';

const ONLY_THIS_REF = ['--porcelain', '--no-follow-tags', '--recurse-submodules=no'];

/**
 * Sends one commit to the task's branch and nothing else: no tag, no submodule, never with force. Pushing the commit,
 * not the local branch, also leaves no upstream behind.
 */
export async function push(task: Task, repo: TaskRepo, remote: Remote, commit: string): Promise<void> {
  // Git LFS uploads its files in the user's pre-push hook.
  const hooks = (await userSettings(repo, 'core.hooksPath')).at(-1) ?? join(repo.commonDir, 'hooks');
  const { exitCode, stdout, stderr } = await repo.sourceGit.attempt(
    ['push', ...ONLY_THIS_REF, '--', remote.name, `${commit}:refs/heads/${repo.branch}`],
    { config: { 'core.hooksPath': hooks }, env: { GIT_LITERAL_PATHSPECS: '0' } },
  );
  if (/^\*\t/m.test(stdout.toString())) madeRemoteBranch(task, repo).write(true);
  // This ref tells `resume` that others can push to the branch. Git writes none in a clone of a single branch.
  if (exitCode === 0) return void (await repo.sourceGit.bytes(['update-ref', copyOf(remote, repo.branch), commit]));

  if (/^!\t.*\t\[rejected\]/m.test(stdout.toString())) {
    const message = `${repo.branch} on ${remote.name} has commits that the task does not, and is never overwritten.`;
    throw new RepoyokeError('refused', message, {
      reason: 'diverged',
      hints: [
        'If they are from an earlier task of this id, delete that branch on GitHub. Otherwise take them in:',
        `repoyoke resume ${task.id} --no-merge`,
      ],
    });
  }
  const output = `${stdout}${stderr}`.trim().split('\n').slice(-20).join('\n');
  throw new RepoyokeError('command', `The push to ${remote.name} failed:\n${output}`, { reason: 'push' });
}

/** Whether a push of this task made the branch on the remote. One that was there before is somebody's own. */
export function madeRemoteBranch(task: Task, repo: TaskRepo): Storage<boolean> {
  return task.storage(`github.made-branch.${repo.name}`);
}

/** Deletes the task's branch on the remote, unless it has moved from `commit` or is gone already. */
export async function deleteRemoteBranch(repo: TaskRepo, remote: Remote, commit: string): Promise<void> {
  const ref = `refs/heads/${repo.branch}`;
  const lease = `--force-with-lease=${ref}:${commit}`;
  await repo.sourceGit.attempt(['push', ...ONLY_THIS_REF, lease, '--', remote.name, `:${ref}`]);
  await repo.sourceGit.attempt(['update-ref', '-d', copyOf(remote, repo.branch), commit]);
}

export function fetchIntegrationBranch(task: Task, repo: TaskRepo, remote: Remote): Promise<void> {
  const { name, commonDir, sourceGit: git, integrationBranch: branch } = repo;
  const upstream = { remote: remote.name, branch: `refs/heads/${branch}`, ref: copyOf(remote, branch) };
  return fetchUpstream({ name, commonDir, git }, upstream, (text) => task.warn(text));
}

/** The user's own commits that the task was cut from, and that no branch of the remote has. */
export async function countUnpushed(task: Task, repo: TaskRepo, { base, head }: Route): Promise<number> {
  const known = [base, head].map(({ name }) => `--remotes=${name}`);
  const count = async (): Promise<number> =>
    Number(await repo.sourceGit.text(['rev-list', '--count', repo.base, '--not', ...known, '--']));
  if ((await count()) === 0) return 0;
  await fetchIntegrationBranch(task, repo, base);
  return count();
}

function copyOf(remote: Remote, branch: string): string {
  return `refs/remotes/${remote.name}/${branch}`;
}
