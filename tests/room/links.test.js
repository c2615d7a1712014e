import { expect, test } from 'vitest';
import { writeFiles } from 'repoyoke/testing';
import { failure, fixture } from '../support/fixture.js';
import { REQUEST } from './support.js';

// What core makes of links. A stand-in for a package manager gives `app` the published `api` file or the linked one.

const packages = {
  name: 'packages',
  apiVersion: 1,
  apply(hooks) {
    hooks.findLinks.tap('packages', (links) => [
      ...links,
      { consumer: 'app', library: 'lib', package: 'lib', byPath: false },
    ]);
    hooks.setupRoom.tapPromise('packages', async ({ repo, links, run }) => {
      if (repo.name === 'app') await run(`cp ${links.length > 0 ? '../lib/api' : '"$HOME/published"'} installed`);
    });
  },
};

async function change(agent, app = {}, api = 'old\n', config = {}) {
  const validate = ['for name in $(cat uses); do grep -qx $name installed || exit 1; done'];
  const w = fixture({
    products: ['app', 'lib'],
    files: { app: { uses: 'old\n', '.gitignore': 'installed\n' }, lib: { api } },
    config: {
      ...config,
      repos: [
        { name: 'app', path: '../app', validate, ...app },
        { name: 'lib', path: '../lib' },
      ],
    },
  });
  writeFiles(w.home, { published: 'old\n' });
  const project = await w.open({ agent, plugins: [packages] });
  return { w, project, running: project.run('T-1', REQUEST) };
}

const USE_NEW = 'echo new >> ../lib/api; echo new >> ../app/uses';

test('a compatible change passes against the lockfile and linked', async () => {
  const { running } = await change('echo new >> ../lib/api');

  expect((await running).validations).toMatchObject([{ passed: true }, { passed: true, linked: true }]);
});

test('a breaking change fails, and a person may accept that', async () => {
  const { project, running } = await change('echo new > ../lib/api');

  expect(await failure(running)).toMatchObject({ exitCode: 5, report: { findings: [{ id: 'app:validate' }] } });
  await project.accept('T-1', ['app:validate']);
  expect(await project.resume('T-1')).toMatchObject({ state: 'done' });
});

test('a change that needs a release lands its library first, and the rest once that is published', async () => {
  const { w, project, running } = await change(USE_NEW);
  expect(await failure(running)).toMatchObject({
    exitCode: 3,
    report: { state: 'blocked', findings: [{ id: 'app:release' }], next: 'repoyoke status T-1' },
  });
  const { stdout } = await w.cli(['status', 'T-1']);
  expect(stdout).toMatch(/\(linked\)[^]*next: repoyoke merge T-1 --repos lib/);
  expect(stdout).not.toContain('revert');

  expect(await project.merge('T-1', { repos: ['lib'] })).toMatchObject({ state: 'ready', step: 'check' });
  expect([w.git('lib', 'show', 'main:api'), w.git('app', 'show', 'main:uses')]).toEqual(['old\nnew', 'old']);
  expect(await failure(project.resume('T-1'))).toMatchObject({
    reason: 'release',
    message: expect.stringContaining('version of lib, which'),
    hints: expect.not.arrayContaining([expect.stringContaining('repoyoke merge')]),
  });

  writeFiles(w.home, { published: 'old\nnew\n' });
  expect(await project.resume('T-1')).toMatchObject({ state: 'done', releases: [] });
  expect(w.git('app', 'show', 'main:uses')).toBe('old\nnew');
});

test('on a kept branch a release is only a note, and without links the lockfile alone counts', async () => {
  const kept = await change(USE_NEW, { integration: 'branch' });
  expect(await kept.running).toMatchObject({ state: 'done', releases: [{ consumer: 'app', library: 'lib' }] });

  const unlinked = await change(USE_NEW, { links: false });
  expect(await failure(unlinked.running)).toMatchObject({ reason: 'validation' });
});

test('a command that fails linked on the base too does not hide the next', async () => {
  const validate = ['cmp installed "$HOME/published"', 'grep -qx old installed'];
  const { running } = await change('echo new > ../lib/api', { validate }, 'old\nunpublished\n');

  expect(await failure(running)).toMatchObject({ exitCode: 5, message: expect.stringContaining('grep -qx') });
});

test('a pass of the library alone does not stand for its consumer', async () => {
  const { w, project, running } = await change('echo new > ../lib/api', {}, 'old\n', { records: false });
  await failure(running);
  w.git(w.worktree('T-1', 'lib'), 'commit', '--all', '--message', 'Break it');

  await project.merge('T-1', { repos: ['lib'], dryRun: true });

  expect(await failure(project.resume('T-1'))).toMatchObject({ reason: 'validation' });
});
