import { existsSync, renameSync, rmSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { read } from '../support/state.js';
import { withOrigin } from './support.js';

test('init names the repos, finds the agent and validations, and never overwrites', async () => {
  const files = {
    app1: { 'package.json': '{ "scripts": { "test": "vitest" } }', 'pnpm-lock.yaml': '' },
    app2: { 'go.mod': 'module example.invalid/a' },
    project: { Makefile: 'test:\n\ttrue\n' },
  };
  const w = fixture({ products: ['app1', 'app2', 'names'], config: false, files });
  w.git('app1', 'switch', '--quiet', '--create', 'feat/experiment');
  w.git('app1', 'remote', 'add', 'origin', 'https://me:secret@example.invalid/a.git');
  w.git('app2', 'branch', '--move', '1.10');
  renameSync(w.repo('app1'), w.repo('Café Web_App'));
  renameSync(w.repo('app2'), w.repo('123'));
  writeFiles(w.root, { 'bin/claude': '#!/bin/sh\n' });
  const env = { PATH: `${w.repo('bin')}:${w.env.PATH}` };

  expect((await w.json(['init', '../home', '../nowhere'])).error.message).toMatch(/home is not.*\n.*nowhere is not/);
  const { file } = await w.json(['init', '../Café Web_App/', '../123', '../names', '.'], { env });

  const text = read(file);
  expect(existsSync(new URL(/\$schema=(.*)/.exec(text)[1]))).toBe(true);
  expect((await w.open()).config).toMatchObject({
    provider: 'claude',
    attempts: 3,
    project: { validate: ['make test'], integration_branch: 'main', integration: 'merge' },
    repos: [
      {
        name: 'cafe-web-app',
        validate: ['pnpm test'],
        integration_branch: 'main',
        url: 'https://example.invalid/a.git',
      },
      { name: '123', validate: ['go test ./...'], integration_branch: '1.10' },
      { name: 'names-2' },
    ],
  });
  expect((await w.json(['init'])).code).toBe(7);
  expect(read(file)).toBe(text);
});

test("init --pr pins the remote's default branch, and clone gets what a colleague is missing", async () => {
  const w = fixture({ config: false });
  const develop = withOrigin(w, 'app2')({ 'a.txt': '' }, 'develop');
  w.git('app2', 'fetch', '--quiet');
  w.git('app2', 'remote', 'set-head', 'origin', 'develop');

  await w.json(['init', '--pr', '../app1', '../app2']);
  expect((await w.open()).config.repos).toMatchObject([
    { integration: 'merge' },
    { integration: 'branch', integration_branch: 'develop', start_from: 'upstream' },
  ]);

  for (const name of ['app1', 'app2']) rmSync(w.repo(name), { recursive: true });
  const { error } = await w.json(['prepare', 'T-1']);
  expect([error.message, error.hints[0]]).toEqual([expect.stringMatching(/app1: .*\napp2: /), 'repoyoke clone']);
  expect(await w.json(['clone'])).toMatchObject({
    code: 2,
    repos: [{ action: 'failed', problem: expect.stringContaining('no url') }, { action: 'cloned' }],
  });
  expect(w.git('app2', 'rev-parse', 'refs/heads/develop')).toBe(develop);
  w.git(w.root, 'init', '--quiet', 'app1');
  expect(await w.json(['clone'])).toMatchObject({ code: 0, repos: [{ action: 'present' }, { action: 'present' }] });
});
