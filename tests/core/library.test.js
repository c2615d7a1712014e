import { openProject } from 'repoyoke';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';

const REQUEST = { prompt: 'Do the task', provider: 'command' };
const guard = (tap) => ({ name: 'mine', apiVersion: 1, apply: (hooks) => hooks.checkProtected.tap('mine', tap) });

test('a mistyped option is refused, and never taken as leave to land or discard', async () => {
  const w = fixture({ products: [] });
  const project = await w.open({ agent: 'echo x > x' });
  await project.run('T-1', { ...REQUEST, merge: false, model: undefined });

  const mistakes = [
    [() => project.merge('T-1', { dry_run: true }), 'merge.options.dry_run: unknown key. Did you mean "dryRun"?'],
    [() => project.remove('T-1', { force: 'false' }), 'remove.options.force: must be boolean.'],
    [() => project.run('T-2'), 'The agent needs a prompt.'],
    [() => project.add('T-1'), 'add: "repo" is missing.'],
    [() => project.run('T-2', { ...REQUEST, interactive: true }), 'run.options.interactive: unknown key.'],
    [() => project.batch([{ id: 'a', targets: 'x' }]), 'batch.tasks[0].targets: must be array.'],
    [() => openProject(w.project), 'openProject.options: must be object.'],
    [() => openProject({ signal: new AbortController() }), 'options.signal: must be an AbortSignal.'],
  ];
  for (const [call, message] of mistakes) expect(await failure(call())).toMatchObject({ kind: 'usage', message });
  expect(await project.status('T-1')).toMatchObject({ state: 'ready', step: 'merge' });
});

test('a task cannot land without a guard that it was given as an object', async () => {
  const w = fixture({ products: [] });
  const plugins = [
    guard(({ changes, report }) => changes.forEach(({ rawPath }) => report({ rawPath, message: 'No' }))),
  ];
  const project = await w.open({ agent: 'echo x > x', plugins });
  await failure(project.run('T-1', REQUEST));

  expect(await w.json(['resume', 'T-1'])).toMatchObject({
    code: 3,
    findings: [{ id: 'x' }],
    error: { message: expect.stringContaining('the guard mine, which is not loaded') },
  });
  expect(await w.json(['accept', 'T-1', 'x'])).toMatchObject({ code: 0 });
  expect(await project.resume('T-1')).toMatchObject({ state: 'done' });
});

test('a guard that reports after its tap has ended stops the task', async () => {
  const w = fixture({ products: [] });
  let late;
  const plugins = [guard(({ phase, report }) => void (phase === 'tree' && (late = report)))];
  const onProgress = ({ type, step }) =>
    type === 'step-end' && step === 'commit' && late({ subject: 'x', message: 'No' });
  const project = await w.open({ agent: 'echo x > x', plugins, onProgress });

  expect(await failure(project.run('T-1', REQUEST))).toMatchObject({
    exitCode: 3,
    message: expect.stringContaining('"mine" called report() after'),
  });
  expect(w.git('project', 'log', '--format=%s')).toBe('Start');
});

test("a plugin's command gets the same checked project", async () => {
  const w = fixture({ products: [] });
  writeFiles(w.root, {
    'try.mjs': `export default { name: 'try', apiVersion: 1, apply: (hooks) => hooks.defineCommands.tap('try', (all) => [
      ...all, { name: 'try', summary: '', example: '', run: ({ project }) => project.merge('T-1', { dry_run: true }) }]) };`,
  });
  await w.run('T-1', 'echo x > x', ['--no-merge']);

  expect(await w.json(['try', '--plugin', '../try.mjs'])).toMatchObject({ code: 2 });
  expect(w.git('project', 'log', '--format=%s')).toBe('Start');
});

test('a call has a signal and progress of its own', async () => {
  const w = fixture({ products: [] });
  const project = await w.open({ agent: '[ $REPOYOKE_TASK = T-2 ] && echo x > x || { echo waiting; sleep 100; }' });
  const stop = new AbortController();
  const heard = new Set();
  const onProgress = ({ type, task }) => {
    if (task) heard.add(task);
    if (type === 'agent') stop.abort();
  };

  const [stopped, done] = await Promise.all([
    failure(project.run('T-1', { ...REQUEST, signal: stop.signal, onProgress })),
    project.run('T-2', REQUEST),
  ]);

  expect([stopped.reason, done.state, [...heard]]).toEqual(['interrupted', 'done', ['T-1']]);
});

test('every operation is a method, and says what it takes', async () => {
  const project = await fixture({ products: [] }).open();

  for (const { name } of project.operations()) expect(project[name], name).toBeTypeOf('function');
  expect(project.operations().find(({ name }) => name === 'accept')).toMatchObject({
    parameters: ['id', 'findings'],
    schema: { required: ['id', 'findings'], properties: { options: { properties: { reason: { type: 'string' } } } } },
  });
});

test("every hook gets frozen views, with no way to core's own objects", async () => {
  const w = fixture();
  const views = new Set();
  const look = (request) => {
    for (const view of [request.task, request.repo, request.root, ...(request.task?.repos ?? [])])
      if (typeof view === 'object') views.add(view);
  };
  const apply = (hooks) => Object.values(hooks).forEach((hook) => hook.tap('spy', (...args) => look(args.at(-1))));
  const project = await w.open({ agent: 'echo x > x', plugins: [{ name: 'spy', apiVersion: 1, apply }] });

  await project.run('T-1', REQUEST);
  views.add(await project.task('T-1'));

  expect(views.size).toBe(5);
  for (const view of views)
    expect([Object.isFrozen(view), view.record, view.runtime]).toEqual([true, undefined, undefined]);
});
