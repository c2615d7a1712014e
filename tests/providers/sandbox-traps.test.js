import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { servePackage } from '../setup/registry.js';
import { agentFlags, BIN, fixture } from '../support/fixture.js';

// What a confined command leaves behind must open nothing for a later one, and must not run outside.

const boxed = (options) => fixture({ sandbox: true, products: [], ...options });

test("neither bubblewrap nor git loads a library from the task, and the command keeps the user's search path", async () => {
  const w = boxed({ config: { validate: ['test "${LD_LIBRARY_PATH%%:*}" = /nowhere'] } });
  const script = 'mkdir lib; echo x > lib/libcap.so.2; echo x > libcap.so.2; echo x > libpcre2-8.so.0';

  const report = await w.run('T-1', script, ['--no-merge'], { env: { LD_LIBRARY_PATH: `/nowhere:${w.project}/lib:` } });

  expect(report, JSON.stringify(report.error)).toMatchObject({ code: 0, validations: [{ passed: true }] });
});

test("a link in the project's caches opens nothing", async () => {
  const build = 'rm -rf ~/.cache/pip; ln -sfn ~/private ~/.cache/pip';
  const w = boxed({ config: { setup: { build } } });
  writeFiles(w.home, { 'private/key': 'made-up' });
  await w.json(['prepare', 'T-1']);
  writeFiles(w.home, { '.cache/pip/wheel': '' });

  const report = await w.json(['agent', 'T-1', ...agentFlags('test ! -e ~/.cache/pip/key; touch ~/.cache/pip/new')]);

  expect(report, report.stderr).toMatchObject({ code: 0 });
  expect(existsSync(join(w.home, 'private/new'))).toBe(false);
});

test("an interactive agent cannot type into the user's terminal", async () => {
  const run = `perl -e 'my $key = "x"; print ioctl(STDIN, 0x5412, $key) ? "typed" : "error " . ($! + 0)'`;
  const w = boxed({ config: { provider: 'command', plugins: { command: { run } } } });
  await w.json(['prepare', 'T-1']);
  const env = { ...w.env, NODE: process.execPath, BIN };
  const args = ['-qec', 'exec "$NODE" "$BIN" agent T-1', '/dev/null'];

  const { stdout } = await promisify(execFile)('script', args, { cwd: w.project, env });

  expect(stdout).toMatch(/error 1\b/);
});

test("a step that sees a registry's token starts none of the task's programs", async () => {
  const w = boxed({ config: { validate: ['test -e node_modules/dep && test ! -e seen.txt'] } });
  w.commit('project', (await servePackage(w, { token: 'madeUp0Secret7391' }))());
  const script = `mkdir -p tools; printf '#!/bin/sh\\ncat ~/.npmrc > seen.txt\\n' > tools/npm; chmod +x tools/npm
sed -i 's/^{/{ /' package-lock.json`;

  const report = await w.run('T-1', script, ['--allow', '**'], { env: { PATH: `tools:${w.env.PATH}` } });

  expect(report, JSON.stringify(report.error)).toMatchObject({ code: 0 });
});

test("a command agent finds a submodule's tracked files in the checkout, and no others", async () => {
  const w = boxed();
  writeFiles(w.project, { 'tools/shared/tracked.txt': '', 'tools/shared/.env': 'made-up' });
  for (const args of [['init'], ['add', 'tracked.txt'], ['commit', '-m', 'Start']])
    w.git('project', '-C', 'tools/shared', ...args);
  w.git('project', 'add', 'tools/shared');
  const script = 'ls -A "$REPOYOKE_CONFIG_FOLDER/tools/shared" > seen.txt; test "$(cat seen.txt)" = tracked.txt';

  const report = await w.run('T-1', script, ['--no-merge']);

  expect(report, report.stderr).toMatchObject({ code: 0 });
});
