import { existsSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';

const BUILDS = '{ "scripts": { "build": "tsc" } }';

/** The tests need only Node and git, so each package manager is a script that succeeds. */
function withPackageManagers(workspace) {
  const folder = join(workspace.root, 'bin');
  writeFiles(
    folder,
    Object.fromEntries(
      ['npm', 'pnpm', 'yarn', 'bun', 'uv', 'poetry', 'bundle', 'go', 'cargo'].map((name) => [name, '#!/bin/sh\n']),
    ),
  );
  return { PATH: folder + delimiter + workspace.env.PATH };
}

test('each lockfile gets its frozen install, and a build script the same tool', async () => {
  const cases = {
    npm: [{ 'package.json': `\uFEFF${BUILDS}\r\n`, 'package-lock.json': '{}' }, /^npm ci .*\nnpm run build$/],
    pnpm: [{ 'package.json': BUILDS, 'pnpm-lock.yaml': '' }, /^pnpm install .*--frozen-lockfile\npnpm run build$/],
    yarn: [{ 'package.json': '{}', 'yarn.lock': '# yarn lockfile v1\n' }, /^yarn install .*--frozen-lockfile .*$/],
    berry: [{ 'package.json': '{}', 'yarn.lock': '# x\r\n\r\n__metadata:\r\n' }, /^yarn install --immutable .*$/],
    mixed: [
      { 'package.json': '{}', 'bun.lock': '', 'pyproject.toml': '', 'uv.lock': '' },
      /^bun install .*--frozen-lockfile .*\nuv sync --frozen .*$/,
    ],
    declared: [
      { 'package.json': '{"packageManager":"npm@10.0.0"}', 'package-lock.json': '', 'yarn.lock': '' },
      /^npm ci .*$/,
    ],
    unlocked: [
      { 'package.json': '{"scripts":{"build":"tsc"},"devDependencies":{"typescript":"5"}}' },
      /^npm install .*\nnpm run build$/,
    ],
    idle: [{ 'package.json': '{"devDependencies":{"typescript":"5"}}' }, /^$/],
    poetry: [{ 'pyproject.toml': '', 'poetry.lock': '' }, /^poetry install .*$/],
    ruby: [{ Gemfile: '', 'Gemfile.lock': '' }, /^bundle install$/],
    native: [
      { 'go.mod': '', 'go.sum': '', 'Cargo.toml': '', 'Cargo.lock': '' },
      /^go mod download\ncargo fetch --locked$/,
    ],
    project: [{ 'package.json': BUILDS }, /^npm run build$/],
  };
  const names = Object.keys(cases);
  const files = Object.fromEntries(names.map((name) => [name, cases[name][0]]));
  const workspace = fixture({ products: names.filter((name) => name !== 'project'), files });

  const report = await (await workspace.open({ env: withPackageManagers(workspace) })).prepare('T-1');

  for (const name of names) {
    const commands = report.setup.filter(({ repo }) => repo === name).map(({ command }) => command);
    expect(commands.join('\n'), name).toMatch(cases[name][1]);
  }
  expect(report.warnings).toEqual([]);
});

test('given commands replace detection, and what they change is not committed', async () => {
  const workspace = fixture({
    products: [],
    files: { project: { 'package.json': BUILDS, 'package-lock.json': '{}' } },
    config: { setup: { install: false, build: 'echo "$REPOYOKE_TASK" > built.txt' } },
  });
  const project = await workspace.open({ agent: 'cp built.txt seen.txt' });

  const report = await project.run('T-1', { provider: 'command', prompt: 'Go' });

  expect(report.setup).toHaveLength(1);
  expect(report.setup_changes).toEqual(['built.txt']);
  expect(workspace.git('project', 'show', 'main:seen.txt')).toBe('T-1');
  expect(existsSync(workspace.repo('project', 'built.txt'))).toBe(false);
});

test('a failed step shows the command, the repo and its output, and prepare repeats it', async () => {
  const install = 'test ! -e "$HOME/broken" || { echo disk on fire; exit 3; }';
  const workspace = fixture({
    products: ['app1'],
    config: { repos: [{ name: 'app1', path: '../app1', setup: { install } }] },
  });
  writeFiles(workspace.home, { broken: '' });

  const { code, stderr } = await workspace.cli(['prepare', 'T-1']);

  expect(code).toBe(5);
  for (const part of ['app1', 'test ! -e']) expect(stderr).toContain(part);
  expect(stderr).toMatch(/disk on fire$/m);
  rmSync(join(workspace.home, 'broken'));
  expect((await (await workspace.open()).prepare('T-1')).state).toBe('ready');
});

test('a broken package.json is named, and the task can start and mend it', async () => {
  const workspace = fixture({ products: ['app1'], files: { app1: { 'package.json': '{ "name": ' } } });
  expect(await (await workspace.open()).prepare('T-1')).toMatchObject({
    state: 'ready',
    warnings: [expect.stringContaining('app1:package.json is not valid JSON')],
  });
});

test("hook installers leave the user's hooks and config as they were", async () => {
  // What husky and lefthook do.
  const install = `
    [ "$HUSKY" = 0 ] || git config core.hooksPath .husky/_
    echo "$PWD/node_modules/.bin/lefthook" > "$(git rev-parse --git-path hooks)/pre-commit"`;
  const workspace = fixture({ products: [], config: { setup: { install } } });
  writeFiles(workspace.project, { '.git/hooks/pre-commit': '#!/bin/sh\n' });
  const shared = () =>
    ['config', 'hooks/pre-commit'].map((file) => readFileSync(workspace.repo('project', '.git', file), 'utf8'));
  const before = shared();

  const report = await (await workspace.open()).prepare('T-1');

  expect(report.setup).toMatchObject([{ passed: true }]);
  expect(shared()).toEqual(before);
});
