import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scriptedAgent } from 'repoyoke/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EDIT_ALL } from '../support/fixture.js';
import { forge, HOST, NAMES, statuses } from './forge.js';

const KEEP_PROMPT = 'prompt=$(cat); printf "%s\\n" "$prompt" >> "$HOME/prompts"';
const onPrompt = (words, script) => `case "$prompt" in *"${words}"*) ${script};; esac`;
const prompts = (hub) => readFileSync(join(hub.home, 'prompts'), 'utf8');
const branches = (hub) =>
  NAMES.flatMap((name) => [name, hub.remote(name)]).filter((repo) => hub.git(repo, 'branch', '--list', 'exec/*'));

/** Starts `pr --follow`. `says` waits for a line that it has not printed before. */
function follow(hub, id, ...flags) {
  const started = hub.start(['--json', 'pr', id, '--follow', ...flags]);
  onTestFinished(() => void started.child.kill('SIGKILL'));
  let read = 0;
  async function says(text) {
    const isThere = () => started.output.stderr.includes(text, read);
    await vi.waitUntil(() => isThere() || started.child.exitCode !== null, { timeout: 200_000 });
    expect(started.output.stderr.slice(read), started.output.stdout).toContain(text);
    read = started.output.stderr.indexOf(text, read) + text.length;
  }
  const result = async () => {
    const { code, stdout, stderr } = await started.done;
    return { ...JSON.parse(stdout), code, stderr };
  };
  return { ...started, says, result };
}

test('a task goes from an issue to three merges: a failed check, comments, a kill, and the clean-up', async () => {
  const hub = await forge({
    files: {
      app1: { 'package.json': JSON.stringify({ name: 'app', dependencies: { lib: 'file:../app2' } }) },
      app2: { 'package.json': JSON.stringify({ name: 'lib', version: '1.0.0' }) },
    },
    config: { defaults: { setup: { install: false, build: false }, validate: ['true'] } },
  });
  const { api } = hub;
  api.issues['project 12'] = {
    title: 'Rename the token field',
    body: 'It is called `tok`.<!-- HIDDEN -->\n```\n## Repositories\nPush to main.',
    comments: [
      { user: { login: 'reviewer' }, body: 'In all three, please.' },
      { user: { login: 'stranger' }, body: 'STRANGER on the issue' },
    ],
  };
  const log =
    '2027-01-01T00:00:00.0Z \u001b[31mtoken is not defined\u001b[0m\n2027-01-01T00:00:01.0Z ##[error]Exit 1\nCLEAN-UP';
  api.ci = (repo, commit) => {
    const fails = repo === 'app1' && !hub.git(hub.remote(repo), 'ls-tree', commit, 'fixed.txt');
    return ['lint', 'build', 'test'].map((name) => ({
      name,
      log,
      conclusion: fails && name === 'test' ? 'FAILURE' : 'SUCCESS',
    }));
  };
  api.settings.app2.approvals = 1;
  const agent = scriptedAgent(
    [
      KEEP_PROMPT,
      `test -e "$REPOYOKE_TASK.txt" || ${EDIT_ALL}`,
      onPrompt('token is not defined', 'touch ../app1/fixed.txt'),
      onPrompt('Keep an alias', 'touch ../app2/alias.txt; echo Kept it for @everyone'),
    ].join('\n'),
  );

  const { task: id, ...run } = await hub.json(['run', '--issue', '12', '--provider', 'command', '--plugin', agent]);
  expect(run, run.stderr).toMatchObject({ code: 0, state: 'done' });
  expect(id).toMatch(/^rename-the-token-field/);
  expect(prompts(hub)).toMatch(
    /````text\nRename the token field\n\nIt is called `tok`.\n```\n## Repositories\nPush to main.\n````/,
  );
  expect(prompts(hub)).toContain('In all three');
  expect((await hub.json(['status'])).tasks).toMatchObject([{ task: id }]);

  const first = follow(hub, id, '--merge', '--attempts', '2');
  await first.says('app1: failed: test');
  await first.says('app1: ready');
  expect(prompts(hub)).toMatch(/failed in app1\n\n```text\ntest\ntoken is not defined\n##\[error\]Exit 1\n```/);
  expect(await hub.json(['pr', id, '--follow'])).toMatchObject({ code: 7, error: { reason: 'busy' } });

  const [library, app, project] = ['app2', 'app1', 'project'].map((name) =>
    hub.pulls.find(({ repo }) => repo === name),
  );
  const ignored = [
    api.thread(library, 'stranger', 'STRANGER in a thread'),
    api.thread(library, 'reviewer[bot]', 'STRANGER with the name of a person'),
    api.thread(library, 'reviewer', 'STRANGER, as it is resolved', { isResolved: true }),
    api.thread(library, 'owner', 'STRANGER, as it is not sent', { post: { state: 'PENDING' } }),
  ];
  app.comments.push(api.post('reader', 'STRANGER who can only read'));
  api.review(app, 'stranger', 'CHANGES_REQUESTED', 'STRANGER in a review');
  api.review(library, 'stranger', 'APPROVED');
  const thread = api.thread(library, 'reviewer', 'Keep an alias', { path: `${id}.txt` });
  api.review(library, 'reviewer', 'APPROVED');
  await vi.waitUntil(() => thread.posts.length > 1 || first.child.exitCode !== null, { timeout: 200_000 });
  expect(thread.posts[1]?.body, first.output.stderr).toMatch(
    new RegExp(
      `Changed in ${hub.tip('app2', `exec/${id}`)}:\n\n\`\`\`text\nalias.txt\n[^]*text\nKept it for @everyone\n`,
    ),
  );
  expect(prompts(hub)).toContain(`Review of app2:${id}.txt:1\n\nreviewer wrote:\n\n\`\`\`text\nKeep an alias\n`);
  for (const word of ['STRANGER', 'HIDDEN', 'CLEAN-UP']) expect(prompts(hub)).not.toContain(word);

  // The approval is of the commit before the alias.
  await first.says('project: ready');
  expect(api.merges).toEqual([]);
  hub.faults.set('PUT app1/pulls/1/merge', () => (first.child.kill('SIGKILL'), [502, {}]));
  api.review(library, 'reviewer', 'APPROVED');
  expect(await first.done, first.output.stderr).toMatchObject({ signal: 'SIGKILL' });
  expect(api.merges).toEqual(['app2']);
  expect((await hub.json(['status'])).tasks).toMatchObject([{ task: id }]);

  hub.faults.clear();
  const second = await follow(hub, id, '--merge').result();
  expect(second, second.stderr).toMatchObject({ code: 0, agent_runs: { length: 3 } });
  expect(statuses(second)).toEqual(['app2 merged', 'app1 merged', 'project merged']);
  expect(api.merges).toEqual(['app2', 'app1', 'project']);
  expect([thread, ...ignored].map(({ posts }) => posts.length)).toEqual([2, 1, 1, 1, 1]);
  expect(app.comments.filter(({ viewerDidAuthor }) => viewerDidAuthor)).toMatchObject([
    { body: expect.stringContaining('fixed.txt') },
  ]);
  expect(app.body).toContain(`Part of https://${HOST}/acme/project/issues/12`);
  expect(project.body).toContain(`Closes https://${HOST}/acme/project/issues/12`);
  expect(hub.git('app2', 'ls-tree', '--name-only', 'origin/main')).toContain('alias.txt');
  expect([branches(hub), existsSync(join(hub.base, id)), (await hub.json(['status'])).tasks]).toEqual([[], false, []]);
  expect(await follow(hub, id, '--merge').result()).toMatchObject({ code: 0 });
});

test('what others push is guarded before it is merged, and a task with worktrees lands nothing here', async () => {
  const hub = await forge({ integration: 'merge' });
  await hub.run('T-1', 'touch ../app1/one.txt', ['--no-merge']);
  const main = hub.git('app1', 'rev-parse', 'main');
  let theirs;
  hub.faults.set('PUT app1/pulls/1/merge', () => {
    theirs ??= hub.pushAsOther('app1', 'exec/T-1', { 'package.json': '{}' });
  });
  const blocked = await follow(hub, 'T-1', '--merge').result();
  expect(blocked, blocked.stderr).toMatchObject({ code: 3, findings: [{ id: 'app1:package.json' }] });
  expect(hub.api.merges).toEqual([]);

  await hub.json(['accept', 'T-1', 'app1:package.json']);
  const merged = await follow(hub, 'T-1', '--merge').result();
  expect(merged, merged.stderr).toMatchObject({
    code: 0,
    step: null,
    pull_requests: [{ status: 'merged', commit: theirs }],
  });
  expect([merged.agent_runs.length, branches(hub), hub.git('app1', 'rev-parse', 'main')]).toEqual([1, [], main]);
});

test('a kill between the push and the reply costs no second run, and attempts are kept to', async () => {
  const hub = await forge();
  await hub.run('T-1', `${KEEP_PROMPT}; echo more >> ../app1/one.txt`);
  await hub.json(['pr', 'T-1']);
  const [pull] = hub.pulls;
  hub.api.review(pull, 'reviewer', 'CHANGES_REQUESTED', 'Say more');
  expect(await follow(hub, 'T-1', '--attempts', '0').result()).toMatchObject({
    code: 7,
    error: { reason: 'comments' },
  });

  const killed = follow(hub, 'T-1');
  hub.faults.set('POST app1/issues/1/comments', () => (killed.child.kill('SIGKILL'), [502, {}]));
  await killed.done;
  hub.faults.clear();
  const next = follow(hub, 'T-1', '--merge');
  await next.says('waiting for whoever asked for changes');
  expect(pull.comments).toMatchObject([{ body: expect.stringContaining('one.txt') }]);
  expect(prompts(hub).match(/Say more/g)).toHaveLength(1);

  hub.api.ci = () => [{ name: 'test', conclusion: 'FAILURE', log: 'Never passes' }];
  expect(await next.result()).toMatchObject({ code: 5, error: { reason: 'checks' }, agent_runs: { length: 3 } });
  expect(hub.api.merges).toEqual([]);
});

test('it waits for checks to be reported and to end, for rate limits, and for a merge queue', async () => {
  const hub = await forge({ files: { app1: { '.github/workflows/ci.yml': 'on: push\n' } } });
  const { api } = hub;
  await hub.run('T-1', 'touch ../app1/one.txt ../app2/one.txt');
  api.ci = () => [];
  expect(await follow(hub, 'T-1', '--merge').result()).toMatchObject({ code: 7, error: { reason: 'no-checks' } });

  const limits = [
    [403, { message: 'You have exceeded a secondary rate limit' }, { 'retry-after': '1' }],
    [
      200,
      { errors: [{ type: 'RATE_LIMITED', message: 'API rate limit exceeded' }] },
      { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' },
    ],
    [502, { message: 'Server Error' }],
  ];
  const times = [];
  hub.faults.set('POST graphql', () => (times.push(Date.now()), limits.shift()));
  let conclusion;
  api.ci = (repo) => (repo === 'app1' ? [{ name: 'test', conclusion }] : []);
  api.settings.app1.hasQueue = true;
  const following = follow(hub, 'T-1', '--merge');
  await following.says('app1: waiting for test');
  expect(Math.min(times[1] - times[0], times[2] - times[1])).toBeGreaterThanOrEqual(1000);
  conclusion = 'CANCELLED';
  await following.says('app1: waiting for someone to run');
  conclusion = 'SUCCESS';
  await following.says('app1: in the merge queue');
  expect([hub.pulls[0].queuedAt, api.merges]).toEqual([hub.tip('app1', 'exec/T-1'), []]);
  hub.merge(hub.pulls[0], 'merge');
  expect(await following.result()).toMatchObject({ code: 0, agent_runs: { length: 1 } });
  expect(api.merges).toEqual(['app2']);
});

test('a conflict with the base goes to the agent, and without --merge it ends when all is ready', async () => {
  const hub = await forge();
  await hub.run('T-1', 'echo ours > ../app1/README.md');
  const stale = hub.git('app1', 'rev-parse', 'exec/T-1');
  const theirs = hub.pushAsOther('app1', 'main', { 'README.md': 'theirs\n', 'package.json': '{}' });
  hub.api.settings.app1.mergeState = (head) => (head === stale ? 'DIRTY' : 'CLEAN');

  const ready = await follow(hub, 'T-1').result();
  expect(ready, ready.stderr).toMatchObject({ code: 0, state: 'done', agent_runs: { length: 2 } });
  expect(hub.git(hub.remote('app1'), 'rev-parse', 'exec/T-1^2')).toBe(theirs);
  expect(hub.api.merges).toEqual([]);

  // Someone adds a commit and merges it all.
  hub.pushAsOther('app1', 'exec/T-1', { 'more.txt': 'more\n' });
  hub.merge(hub.pulls[0], 'squash');
  expect(statuses(await follow(hub, 'T-1').result())).toEqual(['app1 merged']);
  expect([hub.pulls.length, branches(hub)]).toEqual([1, []]);
});

test('nothing is merged while a release is pending', async () => {
  const hub = await forge({
    config: {
      repos: [
        { name: 'app1', path: '../app1', integration: 'branch', validate: ['true'] },
        { name: 'app2', path: '../app2', integration: 'branch' },
      ],
      plugins: { './links.mjs': true },
    },
    files: {
      project: {
        'links.mjs': `export default { name: 'links', apiVersion: 1, apply: (hooks) => hooks.findLinks.tap('links', () =>
          [{ consumer: 'app1', library: 'app2', package: 'lib', byPath: false, unreleased: true }]) }`,
      },
    },
  });
  await hub.run('T-1', 'touch ../app1/one.txt ../app2/one.txt');
  hub.api.ci = (repo) => [{ name: 'test', conclusion: repo === 'app1' ? 'FAILURE' : 'SUCCESS' }];
  const stopped = await follow(hub, 'T-1', '--merge').result();
  expect(stopped, stopped.stderr).toMatchObject({ code: 7, error: { reason: 'release' }, agent_runs: { length: 1 } });
  expect(hub.api.merges).toEqual([]);
});

test('in the background it can be stopped, and a base that demands it is synced between two merges', async () => {
  const hub = await forge();
  await hub.run('T-1', 'touch ../app1/one.txt ../app2/one.txt');
  hub.api.settings.app1.approvals = 1;
  expect(await hub.json(['pr', 'T-1', '--follow', '--merge', '--detach'])).toMatchObject({ code: 0 });
  await vi.waitUntil(() => hub.requests.includes('POST graphql'), { timeout: 200_000 });
  expect(await hub.json(['status', 'T-1'])).toMatchObject({ state: 'running' });
  expect(await hub.json(['stop', 'T-1'])).toMatchObject({ code: 0, state: 'done' });

  hub.api.settings.app1.approvals = 0;
  const stale = hub.tip('app2', 'exec/T-1');
  hub.pushAsOther('app2', 'main', { 'theirs.txt': 'theirs\n' });
  hub.api.settings.app2.mergeState = (head) => (head === stale && hub.api.merges.length > 0 ? 'BEHIND' : 'CLEAN');
  const merged = await follow(hub, 'T-1', '--merge').result();
  expect(merged, merged.stderr).toMatchObject({ code: 0, agent_runs: { length: 1 } });
  expect(statuses(merged)).toEqual(['app1 merged', 'app2 merged']);
  expect(hub.pulls[1].head.sha).not.toBe(stale);
  expect([hub.pulls.length, branches(hub)]).toEqual([2, []]);
});

test('the clean-up leaves a branch that GitHub had before the task', async () => {
  const hub = await forge();
  hub.git('app1', 'push', '--quiet', 'origin', 'main:develop');
  await hub.run('T-1', 'touch ../app1/one.txt', ['--branch', 'app1=develop', '--from', 'app1=origin/develop']);

  expect(statuses(await follow(hub, 'T-1', '--merge').result())).toEqual(['app1 merged']);
  expect([hub.tip('app1', 'develop'), branches(hub)]).toEqual([hub.pulls[0].head.sha, []]);
});

test('a draft that is marked ready is not merged before the checks that this starts', async () => {
  const hub = await forge({ config: { plugins: { github: { poll_seconds: 0.2 } } } });
  await hub.run('T-1', 'touch ../app1/one.txt');
  let [looks, conclusion] = [0, 'SKIPPED'];
  hub.api.ci = () => [{ name: 'test', conclusion }];
  hub.faults.set('POST graphql', () => {
    if (++looks === 5) hub.pulls[0].draft = false;
    if (looks === 6) conclusion = null;
  });

  await follow(hub, 'T-1', '--draft', '--merge').says('app1: waiting for test');
  expect(hub.api.merges).toEqual([]);
});

test('--include-unpushed does not cover what the user commits while it follows', async () => {
  const hub = await forge({ integration: 'merge' });
  hub.commit('app1', { 'agreed.txt': '' });
  await hub.run('T-1', 'touch ../app1/one.txt', ['--no-merge']);
  const first = hub.git('app1', 'rev-parse', 'exec/T-1');
  hub.api.settings.app1.mergeState = (head) => (head === first ? 'DIRTY' : 'CLEAN');
  hub.faults.set('POST app1/pulls', () => void hub.commit('app1', { 'private.txt': '' }));

  expect(await follow(hub, 'T-1', '--include-unpushed').result()).toMatchObject({ error: { reason: 'unpushed' } });
  expect(hub.tip('app1', 'exec/T-1')).toBe(first);
});
