import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { EDIT_ALL, failure, fixture } from '../support/fixture.js';

const REQUEST = { prompt: 'Do the task', provider: 'command' };

/** A task with app1 alone, and a list of what each later set-up step is confined as. */
async function withAppToAdd(build, agent) {
  const repos = [
    { name: 'app1', path: '../app1' },
    { name: 'app2', path: '../app2', setup: { build } },
  ];
  const w = fixture({ config: { repos }, files: { app1: { 'gen.sh': 'true\n' } } });
  const steps = [];
  const note = (_, { purpose, baseCode }) => void (purpose === 'setup' && steps.push(baseCode ? 'base' : 'agent'));
  const spy = { name: 'spy', apiVersion: 1, apply: (hooks) => hooks.confineCommand.tap('spy', note) };
  const project = await w.open({ agent, plugins: [spy] });
  await project.prepare('T-1', { repos: ['app1'] });
  return { w, project, steps };
}

test("a set-up that is repeated after an agent's run counts as the agent's code", async () => {
  const { w, project, steps } = await withAppToAdd('test -e "$HOME/ok"', 'echo x > ../app2/x');
  await failure(project.add('T-1', 'app2'));
  await project.agent('T-1', REQUEST);
  writeFiles(w.home, { ok: '' });

  await project.resume('T-1');

  expect(steps).toEqual(['base', 'agent']);
});

test("so does an added repo's build once a sibling is edited, and the guards see what it did", async () => {
  const { w, project, steps } = await withAppToAdd('sh ../app1/gen.sh');
  writeFiles(w.worktree('T-1', 'app1'), { 'gen.sh': 'git -C ../app1 config core.sshCommand planted\n' });

  await project.add('T-1', 'app2');

  expect(steps).toEqual(['agent']);
  expect((await failure(project.check('T-1'))).report.findings).toMatchObject([{ id: 'app1:config' }]);
});

test('what a set-up tap writes by itself is not committed, whatever the other taps do', async () => {
  const w = fixture();
  const generate = ({ repo }) => writeFileSync(join(repo.path, 'generated'), '');
  const plugins = [{ name: 'gen', apiVersion: 1, apply: (hooks) => hooks.setupWorktree.tap('gen', generate) }];

  const done = await (await w.open({ agent: EDIT_ALL, plugins })).run('T-1', REQUEST);

  expect(done.setup_changes).toEqual(['app1:generated', 'app2:generated', 'generated']);
  expect(w.git('app1', 'ls-files')).toBe('README.md\nT-1.txt');
});

test('a guard that is switched off for one command is back for the next', async () => {
  const w = fixture({ products: [] });
  writeFiles(w.root, {
    'no.mjs': `export default { name: 'no', apiVersion: 1, apply: (hooks) => hooks.checkProtected.tap('no',
      ({ changes, report }) => changes.forEach(({ rawPath }) => report({ rawPath, message: 'No' }))) };`,
  });
  expect(await w.run('T-1', 'echo x > x', ['--plugin', '../no.mjs'])).toMatchObject({ code: 3 });

  const without = await w.json(['resume', 'T-1', '--no-merge', '--plugin', '../no.mjs=false']);

  expect(without).toMatchObject({ code: 0, guards: { off: expect.arrayContaining([join(w.root, 'no.mjs')]) } });
  expect(await w.json(['merge', 'T-1'])).toMatchObject({ code: 3, findings: [{ id: 'x' }] });
  rmSync(join(w.root, 'no.mjs'));
  expect(await w.json(['merge', 'T-1', '--plugin', '../no.mjs=false'])).toMatchObject({ code: 0 });
});

test('a dry run that meets a conflict leaves the task as it stood', async () => {
  const w = fixture();
  await w.run('T-1', EDIT_ALL, ['--no-merge']);
  w.commit('app1', { 'T-1.txt': 'other\n' });

  expect(await w.json(['merge', 'T-1', '--dry-run'])).toMatchObject({ code: 6, error: { kind: 'conflict' } });
  expect(await w.json(['status', 'T-1'])).toMatchObject({ state: 'ready', step: 'merge', error: null });
});
