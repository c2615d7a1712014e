import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { writeFiles } from 'repoyoke/testing';
import { onTestFinished } from 'vitest';
import { fixture } from '../support/fixture.js';

export const HOST = 'github.test';
export const TOKEN = 'token-for-the-mock';
export const NAMES = ['app1', 'app2', 'project'];

/**
 * Three repos with bare remotes, and a mock of GitHub's REST API for pull requests, which the real gh reaches through
 * its `http_unix_socket` setting.
 */
export async function forge({ integration = 'branch', config = {}, files } = {}) {
  const repos = ['app1', 'app2'].map((name) => ({ name, path: `../${name}`, integration }));
  const workspace = fixture({ files, config: { integration, repos, ...config } });
  const { root, home, git } = workspace;
  const remote = (name, owner = 'acme') => join(root, 'remotes', owner, `${name}.git`);
  const tip = (name, branch, owner) =>
    git(remote(name, owner), 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);

  git(root, 'config', '--global', `url.file://${root}/remotes/.insteadOf`, `https://${HOST}/`);
  for (const name of NAMES) {
    git(root, 'init', '--quiet', '--bare', remote(name));
    git(name, 'remote', 'add', 'origin', `https://${HOST}/acme/${name}.git`);
    git(name, 'push', '--quiet', '--set-upstream', 'origin', 'main');
  }

  const pulls = [];
  const requests = [];
  /** Answers to give in place of the real ones, by `<method> <repo>`. */
  const faults = new Map();

  function refreshed(pull) {
    const [owner, branch] = pull.head.label.split(':');
    if (pull.state === 'open') pull.head.sha = tip(pull.repo, branch, owner);
    return pull;
  }

  function create(repo, { title, body, head, base, draft }) {
    const refuse = (message) => [
      422,
      { message: 'Validation Failed', errors: [{ resource: 'PullRequest', code: 'custom', message }] },
    ];
    const own = pulls.filter((pull) => pull.repo === repo);
    const number = own.length + 1;
    const html_url = `https://${HOST}/acme/${repo}/pull/${number}`;
    const pull = refreshed({
      repo,
      number,
      html_url,
      title,
      body,
      draft,
      state: 'open',
      merged_at: null,
      head: { label: head },
      base: { ref: base },
    });
    if (!pull.head.sha || !tip(repo, base)) return refuse('No such branch');
    if (own.some((other) => other.state === 'open' && other.head.label === head))
      return refuse('A pull request already exists');
    pulls.push(pull);
    return [201, pull];
  }

  function answer({ method, url, headers }, fields) {
    const { pathname, searchParams } = new URL(url, `https://${HOST}`);
    const [, repo, number] = /^\/api\/v3\/repos\/acme\/(\w+)\/pulls(?:\/(\d+))?$/.exec(pathname) ?? [];
    requests.push({ call: `${method} ${repo}`, host: headers.host });
    if (headers.authorization !== `token ${TOKEN}`) return [401, { message: 'Bad credentials' }];
    if (!NAMES.includes(repo)) return [404, { message: 'Not Found' }];
    if (faults.has(`${method} ${repo}`)) return faults.get(`${method} ${repo}`);
    if (method === 'POST') return create(repo, fields);

    const own = pulls.filter((pull) => pull.repo === repo).map(refreshed);
    if (method === 'PATCH') return [200, Object.assign(own[number - 1], fields)];
    const state = searchParams.get('state') ?? 'open';
    return [
      200,
      own
        .filter((pull) => pull.head.label === searchParams.get('head') && ['all', pull.state].includes(state))
        .toReversed(),
    ];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = answer(request, JSON.parse((await text(request)) || '{}'));
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(join(root, 'api.sock')), 'listening');
  onTestFinished(() => void server.close());

  Object.assign(workspace.env, {
    GH_HOST: HOST,
    GH_ENTERPRISE_TOKEN: TOKEN,
    GH_NO_UPDATE_NOTIFIER: '1',
    DO_NOT_TRACK: '1',
  });
  writeFiles(home, { '.config/gh/config.yml': `version: "1"\nhttp_unix_socket: ${join(root, 'api.sock')}\n` });

  /** Does what the merge button does, and deletes the branch. */
  function merge(pull, method) {
    const bare = remote(pull.repo);
    const { sha } = refreshed(pull).head;
    const parents = ['-p', 'main', ...(method === 'merge' ? ['-p', sha] : [])];
    const commit = git(
      bare,
      'commit-tree',
      ...parents,
      '-m',
      `Merged #${pull.number}`,
      git(bare, 'merge-tree', 'main', sha),
    );
    git(bare, 'update-ref', 'refs/heads/main', commit);
    git(bare, 'branch', '-D', pull.head.label.split(':')[1]);
    Object.assign(pull, { state: 'closed', merged_at: new Date().toISOString() });
  }

  return { ...workspace, remote, tip, pulls, requests, faults, merge };
}

export const statuses = ({ pull_requests }) => pull_requests.map(({ repo, status }) => `${repo} ${status}`);
