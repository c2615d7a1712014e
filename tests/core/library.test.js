import { openProject } from 'repoyoke';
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
    [() => project.run('T-2'), 'run: "options" is missing.'],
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
