import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';
import { servePackage } from './registry.js';

/** `run` gives the report, of a failed task too. `did` gives the words that commands have left in the home folder since. */
function scene(options) {
  const w = fixture({ products: [], ...options });
  const debug = [];
  async function run(task, agent) {
    const project = await w.open({
      agent,
      onProgress: ({ type, text }) => type === 'debug' && debug.push(text.replace(/^setup: /, '')),
    });
    return project.run(task, { provider: 'command', prompt: 'Go', allow: ['**'] }).catch((error) => error.report);
  }
  function did() {
    const words = existsSync(join(w.home, 'did')) ? readFileSync(join(w.home, 'did'), 'utf8').trim() : '';
    writeFiles(w.home, { did: '' });
    return words.split('\n').filter(Boolean);
  }
  return { ...w, run, did, debug };
}

test("a room has the included files and the lockfile's packages, and nothing that an agent or a validation put there", async () => {
  const w = scene({ config: { validate: ['grep -q A=1 .env', 'sh check.sh'] } });
  w.commit('project', { ...(await servePackage(w))(), '.worktreeinclude': '.env', 'check.sh': '' });
  writeFiles(w.project, { '.env': 'A=1\n' });
  const [cheat, needsIt] = ['echo cheat >> node_modules/dep/index.js', 'grep -q cheat node_modules/dep/index.js'];

  expect(await w.run('T-1', `echo B=2 > .env; echo '${cheat}; ${needsIt}; exit 1' > check.sh`)).toMatchObject({
    validations: [{ passed: true }, { passed: false }],
  });
  expect(w.debug).toContain('project: the room kept its install');
  expect((await w.run('T-2', `${cheat}; echo '${needsIt}' > check.sh`)).state).toBe('failed');
});

test('with no validations, a manifest that is ahead of its lockfile does not land, and a task can mend such a base', async () => {
  const w = scene();
  const files = await servePackage(w);
  const ahead = files({ manifest: { dependencies: { dep: '1.0.0', again: 'npm:dep@1.0.0' } } })['package.json'];
  w.commit('project', files());

  const { error } = await w.run('T-1', `echo '${ahead}' > package.json`);
  expect(error.message).toMatch(
    /package.json does not install from package-lock.json[^]*Missing: again[^\n]*(\nnpm \S+)*$/,
  );
  expect(error.hints[0]).toContain(`cd ${w.worktree('T-1')} && npm install`);

  w.commit('project', { 'package.json': ahead });
  expect(await w.run('T-2', `echo '${files()['package.json']}' > package.json`)).toMatchObject({
    state: 'done',
    warnings: expect.arrayContaining([expect.stringContaining('project is neither installed nor built')]),
  });
});

test('a room builds again only for other inputs, or when the outputs were touched', async () => {
  const build = 'mkdir -p dist && cp input dist && case "$PWD" in */rooms/*) echo "${PWD##*/}" >> ~/did; esac';
  const files = { '.gitignore': 'dist\n', input: 'one', 'check.sh': 'cmp input dist/input\n' };
  const repos = [{ name: 'app1', path: '../app1', setup: { build }, validate: ['sh check.sh'] }];
  const w = scene({ products: ['app1'], files: { app1: files }, config: { repos } });

  await w.run('T-1', 'echo x > note');
  expect(w.did()).toEqual(['app1']);
  await w.run('T-2', 'cd ../app1; echo two > input; echo "echo spoiled > dist/input" >> check.sh');
  expect(w.did()).toEqual(['app1']);
  expect((await w.run('T-3', 'echo y > note')).state).toBe('done');
  expect(w.did()).toEqual(['app1']);
});

test('a cache outlasts a use of the room only if its trees landed, and a teardown runs before a removal', async () => {
  const setup = { cache: ['cache'], teardown: 'echo "down $REPOYOKE_TASK" >> ~/did; exit 3' };
  const validate = ['mkdir -p cache; touch cache/$(cat name); echo $(ls cache) >> ~/did; test ! -e broken'];
  const w = scene({ files: { project: { '.gitignore': 'cache/\n', name: 'base' } }, config: { setup, validate } });

  expect((await w.run('T-1', 'echo a > name')).warnings).toContainEqual(expect.stringContaining('The teardown failed'));
  expect(w.did()).toEqual(['a', 'down T-1']);
  await w.run('T-2', 'echo b > name; touch broken');
  // The second run is the one on the base.
  expect(w.did()).toEqual(['a b', 'a']);
});

test('a cache outside the repo is refused', async () => {
  const w = fixture({ products: [], config: { setup: { cache: ['a/../../b'] } } });
  expect(await failure(w.open())).toMatchObject({ kind: 'config', message: expect.stringContaining('setup.cache') });
});

test('a cache from trees that never landed is not kept by a use of the room without its repo', async () => {
  const validate = ['test ! -e cache/left && { test ! -e odd || { mkdir cache; touch cache/left; }; }'];
  const repos = [
    { name: 'app1', path: '../app1', setup: { cache: ['cache'] }, validate },
    { name: 'app2', path: '../app2', validate: ['true'] },
  ];
  const w = fixture({ files: { app1: { '.gitignore': 'cache/\n' } }, config: { repos } });
  const project = await w.open({ agent: 'read -r line; eval "$line"' });
  const run = (task, prompt, more) => project.run(task, { provider: 'command', prompt, ...more });
  await run('T-1', 'touch ../app1/odd', { merge: false });

  await run('T-2', 'touch ../app2/other', { repos: ['app2'] });

  expect(await run('T-3', 'touch ../app1/good')).toMatchObject({ state: 'done' });
});

test('an accepted failure of the build does not stop the hooks that set-up installs', async () => {
  const hook = '#!/bin/sh\necho ran >> ~/did\n';
  const files = { 'lefthook.yml': '', '.venv/bin/lefthook': '#!/bin/sh\ncp hook .git/hooks/pre-commit\n', hook };
  const w = scene({
    files: { project: files },
    config: { setup: { build: 'test -z "$REPOYOKE_ROOM"' }, validate: ['true'] },
  });
  expect((await w.run('T-1', 'touch work')).findings).toMatchObject([{ id: 'validate' }]);
  const project = await w.open();

  await project.accept('T-1', ['validate']);

  expect(await project.resume('T-1')).toMatchObject({ state: 'done' });
  expect(w.did()).toEqual(['ran']);
});

test('a build that writes into another repo runs again for the validations after the hooks', async () => {
  const repos = [
    { name: 'app1', path: '../app1', setup: { build: 'cp README.md ../app2/page' } },
    { name: 'app2', path: '../app2', validate: ['test -e page'] },
  ];
  const w = scene({ products: ['app1', 'app2'], files: { app2: { '.gitignore': 'page\n' } }, config: { repos } });
  writeFiles(w.repo('app1', '.git/hooks'), { 'pre-commit': '#!/bin/sh\n' });

  expect((await w.run('T-1', 'touch ../app1/work')).state).toBe('done');
});

test("what another repo's code put among a build's outputs goes when that code does", async () => {
  const repos = [
    {
      name: 'app1',
      path: '../app1',
      setup: { build: 'while [ -e ~/wait ] && [ ! -e page ]; do sleep 0.05; done' },
      validate: ['test -e page'],
    },
    { name: 'app2', path: '../app2', setup: { build: 'test ! -e source || cp source ../app1/page' } },
  ];
  const w = fixture({ files: { app1: { '.gitignore': 'page\n' } }, config: { repos } });
  const project = await w.open();
  await project.prepare('T-1');
  writeFiles(w.worktree('T-1', 'app2'), { source: '', other: '' });
  writeFiles(w.home, { wait: '' });
  await project.check('T-1');

  for (const file of [join(w.home, 'wait'), w.worktree('T-1', 'app2', 'source')]) rmSync(file);

  expect(await failure(project.check('T-1'))).toMatchObject({ reason: 'validation' });
});
