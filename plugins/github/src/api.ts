import { RepoyokeError } from '@repoyoke/core';
import type { ExecResult, PluginContext } from '@repoyoke/core';
import type { Remote } from './remotes.ts';

/** The part of GitHub's answer that is read. */
export interface PullRequest {
  number: number;
  html_url: string;
  state: 'open' | 'closed';
  merged_at: string | null;
  title: string;
  body: string | null;
  head: { label: string; sha: string };
}

export interface PullRequests {
  /** Open and closed ones from `<owner>:<branch>`, newest first. */
  list(head: string): Promise<PullRequest[]>;
  create(fields: { title: string; body: string; head: string; base: string; draft: boolean }): Promise<PullRequest>;
  update(number: number, fields: { title: string; body: string }): Promise<PullRequest>;
}

const TIMEOUT_MS = 120_000;

/** One repository's pull requests, through `gh api`, whose REST calls are the same in every version of gh. */
export async function pullRequestsOf(remote: Remote, context: PluginContext): Promise<PullRequests> {
  const { host, owner, repository } = remote;
  // gh would send these to whatever host a remote names.
  const env =
    context.env.GH_HOST === host ? {} : { GH_ENTERPRISE_TOKEN: undefined, GITHUB_ENTERPRISE_TOKEN: undefined };
  const gh = (args: string[], input?: string): Promise<ExecResult> =>
    context.exec('gh', [...args, '--hostname', host], {
      env: { ...env, CLICOLOR_FORCE: undefined, GH_FORCE_TTY: undefined },
      input,
      timeoutMs: TIMEOUT_MS,
    });

  if (!(await context.which('gh'))) {
    throw new RepoyokeError('usage', 'The GitHub CLI, gh, is not on PATH.', {
      reason: 'gh-missing',
      hints: ['Install it from https://cli.github.com, then: gh auth login'],
    });
  }
  if ((await gh(['auth', 'token'])).exitCode !== 0) {
    throw new RepoyokeError('usage', `gh is not logged in to ${host}.`, {
      reason: 'gh-login',
      hints: [`gh auth login --hostname ${host}`],
    });
  }

  async function call<Answer>(method: string, path: string, fields?: object): Promise<Answer> {
    const args = ['api', '--method', method, `repos/${owner}/${repository}/pulls${path}`];
    const result = await (fields ? gh([...args, '--input', '-'], JSON.stringify(fields)) : gh(args));
    if (result.exitCode === 0) return JSON.parse(result.stdout);
    throw new RepoyokeError('command', `The call to ${host}/${owner}/${repository} failed: ${causeOf(result)}`, {
      reason: 'github',
      hints: [`gh auth status --hostname ${host}`],
    });
  }
  return {
    list: (head) => call('GET', `?${new URLSearchParams({ head, state: 'all', per_page: '100' })}`),
    create: (fields) => call('POST', '', fields),
    update: (number, fields) => call('PATCH', `/${number}`, fields),
  };
}

/** For a refused pull request gh prints only "Validation Failed": the reason is in the answer. */
function causeOf({ stdout, stderr }: ExecResult): string {
  const details = /"errors":\s*(\[.*\])/s.exec(stdout)?.[1] ?? '';
  return `${stderr.trim() || 'gh gave no answer'} ${details}`.trim();
}
