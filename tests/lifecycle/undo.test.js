import { fileURLToPath } from 'node:url';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { REQUEST, withApp } from '../room/support.js';
import { loadWorkspace } from '../stored/archive.js';
import { failure, fixture } from '../support/fixture.js';
import { REPOS } from '../support/state.js';

const LINES = 'one\ntwo\nthree\nfour\nfive\n';
const CHANGE = 'cd ../app; echo new > new; rm gone; sed -i.old s/one/ONE/ text; rm text.old';

test('a squashed task is undone after later commits and gc, with no finding for its protected file', async () => {
  const w = withApp(
    { integration: 'squash', validate: ['test -e text'] },
    { text: LINES, gone: '', '.npmrc': 'old\n' },
  );
  const project = await w.open({ agent: `${CHANGE}; echo new > .npmrc` });
  await failure(project.run('T-1', REQUEST));
  await project.accept('T-1', ['app:.npmrc']);
  await project.resume('T-1');
  w.commit('app', { text: LINES.replace('one', 'ONE').replace('five', 'FIVE') });
  w.git('app', 'reflog', 'expire', '--expire=now', '--all');
  w.git('app', 'gc', '--quiet', '--prune=now');

  const done = await project.undo('T-1');

  expect(done).toMatchObject({
    task: 'undo-T-1',
    state: 'done',
    decisions: [],
    agent_runs: [],
    validations: [{ passed: true }],
  });
  expect(w.git('app', 'ls-files')).toBe('.npmrc\nREADME.md\ngone\ntext');
  expect(['text', '.npmrc'].map((name) => w.git('app', 'show', `main:${name}`))).toEqual([
    'one\ntwo\nthree\nfour\nFIVE',
    'old',
  ]);
  expect(w.git('app', 'log', '-1', '--format=%s')).toBe('Revert "Do the task"');
  expect(w.git('project', 'ls-files', '*/T-1/*').split('\n')).toHaveLength(2);

  expect(await failure(project.undo('T-1'))).toMatchObject({
    kind: 'refused',
    message: expect.stringContaining('nothing to undo'),
  });
  await project.undo('undo-T-1');
  expect(w.git('app', 'show', 'main:new')).toBe('new');
});

test('a conflict with later work goes through sync', async () => {
  const w = withApp({}, { text: LINES, gone: '' });
  const project = await w.open({ agent: CHANGE });
  await project.run('T-1', REQUEST);
  w.commit('app', { text: LINES.replace('one', 'later') });

  expect(await failure(project.undo('T-1'))).toMatchObject({ exitCode: 6, report: { next: 'repoyoke sync undo-T-1' } });
  await failure(project.sync('undo-T-1'));
  writeFiles(w.worktree('undo-T-1', 'app'), { text: 'settled\n' });
  await project.resume('undo-T-1');

  expect([w.git('app', 'ls-files'), w.git('app', 'show', 'main:text')]).toEqual(['README.md\ngone\ntext', 'settled']);
});

test('of kept branches only what was merged is undone, also after a squash by the forge', async () => {
  const w = withApp({ integration: 'branch' }, { text: LINES, gone: '' }, { records: false });
  const project = await w.open({ agent: CHANGE });
  await project.run('T-1', REQUEST);
  expect(await failure(project.undo('T-1'))).toMatchObject({ kind: 'refused' });

  w.git('app', 'merge', '--squash', 'exec/T-1');
  w.git('app', 'commit', '--message', 'Do the task (1)\n\nRefs: T-1');
  await project.undo('T-1');

  expect(w.git('app', 'diff', 'main~', 'exec/undo-T-1')).toBe('');
});

test('a task that the first release landed is undone, the last product first', async () => {
  const w = fixture();
  loadWorkspace(w.root, fileURLToPath(new URL('../stored/format-1/finished.jsonl', import.meta.url)));

  const { code, stderr } = await w.json(['undo', 'T-1']);

  expect([code, stderr.match(/(?<=merge +)\w+/g)]).toEqual([0, ['app2', 'app1', 'project']]);
  for (const repo of REPOS) expect(w.git(repo, 'show', 'main:README.md')).toBe(`# ${repo}`);
});

test('a merged branch of another task with the same reference stays', async () => {
  const w = withApp({ integration: 'branch' }, {}, { records: false });
  const project = await w.open({ agent: 'echo new > "../app/$REPOYOKE_TASK"' });
  for (const id of ['T-1', 'T-2']) await project.run(id, { ...REQUEST, reference: 'ABC-1' });
  const squash = (id) => {
    w.git('app', 'merge', '--squash', `exec/${id}`);
    w.git('app', 'commit', '--message', 'Do the task\n\nRefs: ABC-1');
  };

  squash('T-2');
  expect(await failure(project.undo('T-1'))).toMatchObject({ kind: 'refused' });
  squash('T-1');
  w.commit('app', { 'README.md': 'later\n' });
  await project.undo('T-1');

  expect(w.git('app', 'diff', '--name-status', 'main', 'exec/undo-T-1')).toBe('D\tT-1');
});

test('a task that broke the build is undone', async () => {
  const w = withApp({ setup: { build: 'test ! -e broken' } });
  const project = await w.open({ agent: 'touch ../app/broken' });
  await project.run('T-1', REQUEST);

  expect(await project.undo('T-1')).toMatchObject({ state: 'done' });
  expect(w.git('app', 'ls-files')).toBe('README.md');
});
