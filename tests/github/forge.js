import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { writeFiles } from 'repoyoke/testing';
import { onTestFinished } from 'vitest';
import { fixture } from '../support/fixture.js';
import { Api, HOST, TOKEN } from './api.js';

export { HOST, TOKEN };
export const NAMES = ['app1', 'app2', 'project'];

/** Three repos with bare remotes, and the mock API, which the real gh reaches through its `http_unix_socket` setting. */
export async function forge({ integration = 'branch', config = {}, ...more } = {}) {
  const repos = ['app1', 'app2'].map((name) => ({ name, path: `../${name}`, integration }));
  const plugins = { github: { poll_seconds: 0.02 }, ...config.plugins };
  const workspace = fixture({ ...more, config: { integration, repos, ...config, plugins } });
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

  /** Does what the merge button does. */
  function merge(pull, method) {
    const bare = remote(pull.repo);
    const { sha } = api.refreshed(pull).head;
    const parents = ['-p', 'main', ...(method === 'merge' ? ['-p', sha] : [])];
    const tree = git(bare, 'merge-tree', 'main', sha);
    git(
      bare,
      'update-ref',
      'refs/heads/main',
      git(bare, 'commit-tree', ...parents, '-m', `Merged #${pull.number}`, tree),
    );
    Object.assign(pull, { state: 'closed', merged_at: new Date().toISOString() });
  }

  let clones = 0;
  /** Someone else commits these files on a branch of the remote. */
  function pushAsOther(name, branch, changes) {
    const clone = join(root, `clone-${clones++}`);
    git(root, 'clone', '--quiet', '--branch', branch, remote(name), clone);
    const commit = workspace.commit(clone, changes);
    git(clone, 'push', '--quiet');
    return commit;
  }

  const api = new Api({ tip, merge });
  /** Each as `<method> <repo><rest of the path>`, or `POST graphql`. */
  const requests = [];
  /** By such a call: an answer to give in place of the real one, or a function that may return one. */
  const faults = new Map();
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const fields = JSON.parse((await text(request)) || '{}');
    const call = `${method} ${url.replace(/^\/api\/(v3\/repos\/\w+\/)?|\?.*/g, '')}`;
    requests.push(call);
    const fault = headers.authorization === `token ${TOKEN}` ? faults.get(call) : [401, { message: 'Bad credentials' }];
    const [status, body, more] =
      (typeof fault === 'function' ? await fault(fields) : fault) ?? (await api.answer(method, url, fields));
    const isText = typeof body === 'string';
    response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...more });
    response.end(isText ? body : JSON.stringify(body));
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

  return { ...workspace, api, pulls: api.pulls, remote, tip, requests, faults, merge, pushAsOther };
}

export const statuses = ({ pull_requests }) => pull_requests.map(({ repo, status }) => `${repo} ${status}`);
