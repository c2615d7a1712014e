import { existsSync, renameSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, failure, fixture } from '../support/fixture.js';
import { branchesOf } from './support.js';

const CONFIG = '.specdojo/specdojo.config.json';
const configOf = (projects, more) => ({ [CONFIG]: JSON.stringify({ version: 1, ...more, projects }) });
const manifest = (scripts) => ({ 'package.json': JSON.stringify({ scripts }) });

test('a task in a SpecDojo project gets its repos and validations, and stays with its project', async () => {
  const repos = [
    { name: 'app1', path: '../app1', integration_strategy: 'ff', commit_subject_template: '{id}: {title}' },
    { name: 'app2', path: '../app2', integration_strategy: 'branch-only', branch_template: 'feature/{id}-{topic}' },
  ];
  const run = {
    worktree_base: '../trees',
    parent_validations_exclude: ['lint-md'],
    parent_validations: [{ id: 'test-unit', repo: 'app1' }],
  };
  const projects = { 'prj-0001': { run: { worktree_base: '../trees' } }, 'prj-0002': { repos, run } };
  const files = {
    project: { ...configOf(projects), '.specdojo/exec-defaults.yaml': 'pipeline: { parent_validations: [lint-md] }' },
    app1: manifest({ 'test:unit': 'test -e mended', build: 'false' }),
  };
  const w = fixture({ config: false, files });
  renameSync(w.repo('app2'), w.repo('moved'));
  const local = { version: 1, projects: { 'prj-0002': { repos: [{ name: 'app2', path: '../moved' }] } } };
  writeFiles(w.project, { '.specdojo/specdojo.local.config.json': JSON.stringify(local) });
  const task = ['--task', 'prj-0002:T-1'];
  const start = ['exec', 'run', '--worktree', ...task, ...agentFlags('date > ../app1/a; date > ../app2/a', 'Add a')];

  expect((await w.json(start)).error.hints).toEqual(['Add --project prj-0002.']);
  const stopped = await w.json([...start, '--project', 'prj-0002']);
  expect(stopped).toMatchObject({ code: 5, task: 'prj-0002-T-1', validations: [{ command: 'npm run test:unit' }] });
  expect(stopped.error.hints).toContain('repoyoke --project prj-0002 resume prj-0002-T-1');
  writeFiles(w.repo('trees', 'prj-0002-T-1', 'app1'), { mended: '' });
  expect(await w.json(['resume', 'prj-0002:T-1'])).toMatchObject({ code: 0, state: 'done' });

  expect(w.git('app1', 'log', '-1', '--format=%B')).toBe('T-1: Add a\n\nRefs: prj-0002:T-1');
  expect(branchesOf(w, 'moved')).toEqual(['feature/T-1-add-a', 'main']);
  expect(existsSync(w.repo('moved', 'a'))).toBe(false);
  expect((await w.open({ cwd: w.repo('moved') })).config.repos.map(({ name }) => name)).toEqual(['app1', 'app2']);
});

test('the project is chosen as SpecDojo chooses it, and a config of our own wins', async () => {
  const projects = Object.fromEntries(['a', 'b', 'c', 'd'].map((id) => [id, { run: { worktree_base: `../${id}` } }]));
  const w = fixture({ products: [], config: false, files: { project: configOf(projects) } });
  const baseWith = async (options) => (await w.open(options)).config.worktree_base;
  const env = { SPECDOJO_PROJECT: 'c' };

  expect(await baseWith()).toBe(w.repo('a'));
  writeFiles(w.project, configOf(projects, { current_project: 'b' }));
  expect(await baseWith()).toBe(w.repo('b'));
  expect(await baseWith({ env })).toBe(w.repo('c'));
  expect(await baseWith({ env, plugins: ['specdojo={"project":"d"}'] })).toBe(w.repo('d'));
  expect((await failure(baseWith({ env: { SPECDOJO_PROJECT: 'e' } }))).message).toMatch(/has no project "e"/);
  writeFiles(w.project, { 'repoyoke.config.yaml': '' });
  expect(await baseWith()).toBe(w.base);
});

test('every setting without a counterpart is refused by name', async () => {
  const repo = { name: 'app', path: '../app', merge_message_template: 'x', integration_strategy: 'rebase' };
  const run = { parent_validations: ['lint-new', { id: 'build', repo: 'gone' }] };
  const project = configOf({ p: { repos: [{ ...repo, branch_template: '{type}/{id}' }], run } });
  const w = fixture({ products: [], config: false, files: { project } });

  const { message, exitCode } = await failure(w.open());

  expect(exitCode).toBe(2);
  for (const name of ['app.merge_message_template', '"rebase"', '{type}', '"lint-new"', '"gone"'])
    expect(message).toContain(name);
});

test("their build is SpecDojo's own, and only where a checkout has it", async () => {
  const repos = [
    { name: 'app1', path: '../app1', setup: { build: true } },
    { name: 'app2', path: '../app2', setup: { build: false } },
  ];
  const withTool = { ...configOf({ p: { repos } }), 'node_modules/.bin/specdojo': '' };
  const w = fixture({
    config: false,
    files: { project: withTool, app1: manifest({ build: 'false' }), app2: withTool },
  });

  const { project, repos: products } = (await w.open()).config;

  expect([project, ...products].map(({ setup }) => setup.build)).toEqual([
    ['node_modules/.bin/specdojo', 'build'],
    false,
    false,
  ]);
});
