import { existsSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, failure, fixture } from '../support/fixture.js';
import { read } from '../support/state.js';
import { branchesOf, withOrigin } from './support.js';

const EDIT = 'echo "$REPOYOKE_TASK" > "$REPOYOKE_TASK.txt"';
const RUN = { provider: 'command', prompt: 'Rename the token' };
const single = (config = {}) => fixture({ products: [], config });

test('defaults name branches and messages, a repo or a flag overrules them, and the prompt gives the id', async () => {
  const repos = [
    { name: 'app1', path: '../app1', branch: 'work/{task}', commit_message: '{task}: {subject}' },
    { name: 'app2', path: '../app2' },
  ];
  const defaults = { integration: 'branch', branch: 'feat/{task}-{slug}', commit_message: 'feat: {subject}' };
  const w = fixture({ config: { repos, defaults, records: false } });
  const agent = agentFlags('for repo in . ../app1 ../app2; do date > $repo/a; done', '# Don’t log tokens!\n\nMore.');

  const { task } = await w.json(['run', ...agent, '--branch', 'app2=mine', '--repo-message', 'app2=fix: a=b']);

  expect(task).toBe('dont-log-tokens');
  expect(w.git('project', 'log', '-1', '--format=%s', `feat/${task}`)).toBe('feat: Don’t log tokens!');
  expect(w.git('app1', 'log', '-1', '--format=%s', `work/${task}`)).toBe(`${task}: Don’t log tokens!`);
  expect(w.git('app2', 'log', '-1', '--format=%B', 'mine')).toBe(`fix: a=b\n\nRefs: ${task}`);
  const project = await w.open({ env: { API_TOKEN: 'hunter2hunter2' } });
  const ids = ["Don't log tokens", '?!', 'トークンを 消す', 'Use hunter2hunter2', 'word '.repeat(30)];
  expect(await Promise.all(ids.map((prompt) => project.newTaskId(prompt)))).toEqual([
    `${task}-2`,
    'task',
    'トークンを-消す',
    'use-redacted',
    Array(8).fill('word').join('-'),
  ]);
});

test('prune deletes a merged branch only if a task made it and nobody has moved it since', async () => {
  const w = single({ integration: 'branch', branch: 'feat/{task}-{slug}' });
  const project = await w.open({ agent: EDIT });
  for (const id of ['A', 'B']) await project.run(id, RUN);
  w.git('project', 'merge', '--quiet', 'feat/A-rename-the-token', 'feat/B-rename-the-token');
  for (const name of ['feat/B-rename-the-token', 'feat/mine', 'exec/old']) w.git('project', 'branch', '--force', name);

  await project.prune();

  expect(branchesOf(w, 'project')).toEqual(['feat/B-rename-the-token', 'feat/mine', 'main']);
});

test('a repo keeps the message that its hooks took while another asks for a new one', async () => {
  const w = fixture();
  const wanting = (start) => ({ '.git/hooks/commit-msg': `#!/bin/sh\ngrep -q '^${start}' "$1"` });
  writeFiles(w.repo('app1'), wanting('feat: '));
  writeFiles(w.repo('app2'), wanting('ABC-1: '));
  const project = await w.open({ agent: 'date > ../app1/a; date > ../app2/a' });

  const { hints } = await failure(project.run('ABC-1', { ...RUN, message: 'feat: rename' }));
  await project.resume('ABC-1', { message: 'ABC-1: rename' });

  expect(hints).toContain('repoyoke resume ABC-1 --repo-message app2=<message>');
  expect(['app1', 'app2'].map((name) => w.git(name, 'log', '-1', '--format=%s'))).toEqual([
    'feat: rename',
    'ABC-1: rename',
  ]);
});

test("the commits of --from are the task's changes, and the user's branch outlives the task", async () => {
  const w = single({ setup: { install: 'true' } });
  w.git('project', 'branch', 'release');
  w.git('project', 'switch', '--quiet', '--create', 'theirs');
  const theirs = w.commit('project', { '.github/workflows/ci.yml': 'on: push', 'b.txt': 'b' });
  w.git('project', 'switch', '--quiet', 'main');
  const trusted = [];
  const watcher = {
    name: 'watcher',
    apiVersion: 1,
    apply: (hooks) => hooks.beforeRun.tap('watcher', ({ baseCode }) => void trusted.push(baseCode)),
  };
  const project = await w.open({ agent: EDIT, plugins: [watcher] });
  const [from, onto] = [{ project: 'theirs' }, { project: 'release' }];

  for (const [options, message] of [
    [{ branch: from }, /theirs already exists/],
    [{ branch: from, from: { project: 'main' } }, /theirs already exists/],
    [{ branch: onto, onto, from }, /is the integration branch/],
    [{ branch: { project: '-a..b' } }, /no name that git takes/],
    [{ from: { project: '--all' } }, /has no commit or branch --all/],
    [{ from: { api: 'x' } }, /no repo "api"/],
  ])
    expect((await failure(project.prepare('T-1', options))).message).toMatch(message);
  const { report } = await failure(project.run('T-1', { ...RUN, from, onto, branch: from }));
  expect(report.findings.map(({ id }) => id)).toEqual(['.github/workflows/ci.yml']);
  expect(trusted).not.toContain(true);
  await project.accept('T-1', ['.github/workflows/ci.yml']);
  await project.resume('T-1');

  expect(w.git('project', 'diff', '--name-only', 'main', 'release')).toBe('.github/workflows/ci.yml\nT-1.txt\nb.txt');
  expect(w.git('project', 'rev-parse', 'theirs^')).toBe(theirs);
});

test('a kept branch starts from the fetched upstream, follows it on sync, and goes on offline', async () => {
  const w = single({ integration: 'branch' });
  const push = withOrigin(w, 'project');
  const unpushed = w.commit('project', { 'private.txt': '' });
  const first = push({ 'up.txt': '1' });
  const project = await w.open({ agent: EDIT });

  expect((await project.run('T-1', { ...RUN, merge: false })).repos[0].base).toBe(first);
  const second = push({ 'up.txt': '2' });
  expect((await project.sync('T-1')).repos[0].base).toBe(second);
  expect((await project.resume('T-1')).changes.map(({ path }) => path)).toEqual(['T-1.txt']);
  expect(w.git('project', 'rev-parse', 'main')).toBe(unpushed);

  const release = push({ 'up.txt': '3' }, 'release');
  w.git('project', 'fetch', '--quiet');
  w.git('project', 'remote', 'set-url', 'origin', w.repo('gone.git'));
  const { repos, warnings } = await project.prepare('T-2', { onto: { project: 'release' } });
  expect(repos[0].base).toBe(release);
  expect(warnings).toEqual([expect.stringMatching(/origin\/release could not be fetched.*gone\.git/)]);
});

test('a base behind its upstream is named, or caught up with under start_from: upstream', async () => {
  const w = single();
  w.configure({ repos: [], start_from: 'upstream' });
  const push = withOrigin(w, 'project');
  push({ 'up.txt': '1' });
  w.git('project', 'fetch', '--quiet');
  writeFiles(w.root, { 'local.yaml': 'start_from: local' });

  const { warnings } = await (await w.open({ config: '../local.yaml' })).prepare('T-1');
  expect(warnings).toEqual([expect.stringContaining('main is 1 commit behind origin/main')]);
  expect(existsSync(w.worktree('T-1', 'project', 'up.txt'))).toBe(false);

  const latest = push({ 'up.txt': '2' });
  const project = await w.open({ agent: EDIT });
  writeFiles(w.project, { 'up.txt': 'mine' });
  expect((await failure(project.run('T-2', RUN))).message).toMatch(/main could not be brought up to date/);
  expect(read(w.repo('project', 'up.txt'))).toBe('mine');
  w.git('project', 'clean', '--force', '--quiet');
  await project.run('T-2', RUN);
  expect(w.git('project', 'rev-parse', 'main^')).toBe(latest);

  push({ 'up.txt': '3' });
  expect((await failure(project.run('T-3', RUN))).message).toMatch(/behind origin\/main, and has commits of its own/);
});

test('a config in a subfolder runs its commands there, in the worktree and in the clean room', async () => {
  const config = 'setup: { build: [touch, built] }\nvalidate: [test -e built -a -e page.txt]';
  const files = { 'apps/web/page.txt': '', 'apps/web/.config/repoyokerc': config, '.gitignore': 'built' };
  const w = fixture({ products: [], config: false, files: { project: files } });
  const project = await w.open({ cwd: w.repo('project', 'apps/web'), agent: `test -e apps/web/built && ${EDIT}` });

  expect(await project.run('T-1', RUN)).toMatchObject({ state: 'done', validations: [{ passed: true }] });
});

test('a new task takes up the branch that a finished one kept, with what others have pushed to it', async () => {
  const w = single({ integration: 'branch', branch: 'feat/{task}' });
  const push = withOrigin(w, 'project');
  const project = await w.open({ agent: 'echo more >> a.txt' });
  await project.run('T-1', RUN);
  w.git('project', 'push', '--quiet', 'origin', 'feat/T-1');
  w.git(w.repo('colleague', 'project'), 'pull', '--quiet', 'origin', 'feat/T-1');
  const theirs = push({ 'b.txt': '' }, 'feat/T-1');
  w.git('project', 'fetch', '--quiet');

  const { changes } = await project.run('T-1', { ...RUN, from: { project: 'origin/feat/T-1' } });

  expect(changes.map(({ path }) => path)).toEqual(['a.txt', 'b.txt']);
  expect(w.git('project', 'rev-parse', 'feat/T-1^')).toBe(theirs);
  w.git('project', 'push', '--quiet', 'origin', 'feat/T-1:main');
  expect((await project.prune()).deleted).toEqual([{ repo: 'project', branch: 'feat/T-1' }]);
});

test("catching up with the upstream leaves what is staged in the user's checkout", async () => {
  const w = single({ start_from: 'upstream' });
  withOrigin(w, 'project')({ 'README.md': 'theirs\n' });
  writeFiles(w.project, { 'README.md': 'only staged\n' });
  w.git('project', 'add', 'README.md');
  writeFiles(w.project, { 'README.md': 'theirs\n' });

  expect((await failure((await w.open()).prepare('T-1'))).message).toContain('in the way: README.md');
  expect(w.git('project', 'show', ':README.md')).toBe('only staged');
});
