import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { filesIn, ROOT } from '../support/docs.js';
import { fixture } from '../support/fixture.js';
import { expectNothingLeft, read } from '../support/state.js';

// Both install what is committed. npm exits 0 for several broken installs, so each result is really used.

/** npm keeps this machine's settings, to reach its registry, but nothing of the npm that runs these tests. */
const NPM_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix|config_global)/.test(name),
  ),
);
NPM_ENV.PATH = NPM_ENV.PATH.split(':')
  .filter((folder) => !folder.includes('node_modules'))
  .join(':');

const run = (command, args, cwd, env) => execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });
const npm = (cwd, ...args) => run('npm', args, cwd, NPM_ENV);

const TYPED_PLUGIN = `import { definePlugin, type Hooks } from 'repoyoke';
import { jsonLines } from 'repoyoke/provider-kit';
import { checkProvider } from 'repoyoke/testing';

function tapWrongly(hooks: Hooks): void {
  // @ts-expect-error A waterfall must hand on the launch.
  hooks.buildProviderArgs.tap('wrong', (launch) => launch.args);
  // @ts-expect-error There is no such phase.
  hooks.checkProtected.tap('wrong', ({ phase }) => void (phase === 'later'));
}

const plugin = definePlugin<{ flag: string }>({
  name: 'typed',
  apiVersion: 1,
  provider: { command: 'typed' },
  apply(hooks, { options }) {
    hooks.buildProviderArgs.tap('typed', (launch, { root }) => ({ ...launch, args: [options.flag, root.path] }));
  },
});
export const used = [tapWrongly, jsonLines, checkProvider(plugin)];
`;

const SOURCES = {
  'the packed tarball': (w) => {
    w.git(w.root, 'clone', '--quiet', ROOT, 'clone');
    return join(
      w.root,
      npm(w.repo('clone'), 'pack', '--silent', '--pack-destination', w.root).trim().split('\n').at(-1),
    );
  },
  'the git address': () => `git+file://${ROOT}`,
};

test.each(Object.keys(SOURCES))('a global install of %s works outside the checkout', { timeout: 900_000 }, (source) => {
  const w = fixture({ products: ['api', 'web'] });
  const prefix = w.repo('prefix');
  const examples = { ...filesIn('docs/plugins.md'), ...filesIn('docs/library.md') };
  writeFiles(w.root, {
    'plugin/package.json': '{ "name": "repoyoke-gemini", "version": "1.0.0", "exports": "./gemini.mjs" }',
    'plugin/gemini.mjs': examples['gemini.mjs'],
    'bin/gemini': '#!/bin/sh\nfor repo in . ../api ../web; do echo "$REPOYOKE_TASK" >> $repo/login.ts; done\n',
    'app/package.json': '{ "type": "module" }',
    'app/land.mjs': examples['land.mjs'],
    'app/plugin.ts': TYPED_PLUGIN,
    'app/tsconfig.json': '{ "compilerOptions": { "strict": true, "module": "nodenext", "noEmit": true } }',
  });
  npm(w.root, 'install', '--global', '--allow-git=all', '--prefix', prefix, SOURCES[source](w));
  npm(w.root, 'install', '--global', '--allow-git=all', '--prefix', prefix, '--install-links', './plugin');
  const env = { ...w.env, PATH: `${prefix}/bin:${w.repo('bin')}:${w.env.PATH}` };

  run(
    'repoyoke',
    ['run', 'T-1', '--plugin', 'repoyoke-gemini', '--provider', 'gemini', '--prompt', 'Rename'],
    w.project,
    env,
  );
  expect(read(w.repo('web', 'login.ts'))).toBe('T-1\n');

  mkdirSync(w.repo('app', 'node_modules'));
  symlinkSync(join(prefix, 'lib/node_modules/repoyoke'), w.repo('app', 'node_modules/repoyoke'));
  w.configure({ provider: 'gemini', plugins: { 'repoyoke-gemini': {} } });
  run(process.execPath, [w.repo('app', 'land.mjs')], w.project, env);
  expect(read(w.repo('web', 'login.ts'))).toBe('T-1\nT-2\n');
  expectNothingLeft(w, ['api', 'web', 'project']);

  const typecheck = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), {
    cwd: w.repo('app'),
    env: w.env,
    encoding: 'utf8',
  });
  expect([typecheck.stdout, typecheck.status]).toEqual(['', 0]);
});

test('npm start on a fresh clone lands a task in three repos', { timeout: 900_000 }, () => {
  const w = fixture({ products: [] });
  w.git(w.root, 'clone', '--quiet', ROOT, 'clone');

  const output = run('npm', ['start'], w.repo('clone'), { ...NPM_ENV, TMPDIR: w.root });

  expect(output.match(/^On main in \w+/gm)).toHaveLength(3);
  expect(output.match(/^ {2}\+.*accessToken/gm)).toHaveLength(3);
});
