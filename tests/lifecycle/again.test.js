import { rmSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, EDIT_ALL, fixture } from '../support/fixture.js';

// Commands that are given a second time, and the hints that lead there.

test('a run that is refused leaves the finished task of that id as it was', async () => {
  const w = fixture({ products: [], config: { integration: 'branch' } });
  const finished = await w.run('T-1', 'echo x > x');
  expect(await w.run('T-1', 'echo y > y')).toMatchObject({ code: 7, error: { reason: 'branch-exists' } });
  expect(await w.json(['status', 'T-1'])).toMatchObject({ state: 'done', repos: finished.repos });
  expect(await w.json(['evidence', 'T-1', '--verify'])).toMatchObject({ code: 0 });
});

test('a new run does not inherit the repos, bases or timeout of one that came to nothing', async () => {
  const w = fixture();
  expect(await w.run('T-1', 'sleep 60', ['--repos', 'app1', '--timeout', '10ms'])).toMatchObject({ code: 4 });
  w.git('app1', 'switch', '--quiet', '--create', 'feature');
  w.commit('app1', { newer: '' });

  expect(await w.run('T-1', `sleep 0.1; test -e ../app1/newer && ${EDIT_ALL}`)).toMatchObject({ code: 0 });

  expect([w.git('app1', 'show', 'feature:T-1.txt'), w.git('app2', 'show', 'main:T-1.txt')]).toEqual(['T-1', 'T-1']);
});

test('after the base was deleted, the hints lead to a free id', async () => {
  const w = fixture();
  await w.json(['prepare', 'T-1']);
  rmSync(w.base, { recursive: true, maxRetries: 5 });
  expect((await w.run('T-1', EDIT_ALL)).error.hints).toContain('repoyoke prune --lost');
  expect(await w.json(['prune'])).toMatchObject({ deleted: [], lost_worktrees: { length: 3 } });

  expect(await w.json(['prune', '--lost'])).toMatchObject({ deleted: { length: 3 } });

  expect(await w.run('T-1', EDIT_ALL)).toMatchObject({ code: 0 });
});

test('a message that a hook rejects is mended with -m, and not by the agent', async () => {
  const w = fixture({ products: [] });
  writeFiles(w.project, { '.git/hooks/commit-msg': '#!/bin/sh\ngrep -q ^feat "$1"\n' });
  const { error } = await w.run('T-1', 'echo x > x');
  expect(error.hints).toContain('repoyoke resume T-1 -m <message>');
  expect(await w.json(['resume', 'T-1'])).toMatchObject({ code: 5, agent_runs: { length: 1 } });
  writeFiles(w.worktree('T-1', 'project'), { x: 'edited since\n' });

  const { code, warnings } = await w.json(['resume', 'T-1', '-m', 'feat: x']);

  expect([code, warnings.filter((text) => /staged/i.test(text))]).toEqual([0, []]);
});

test('-m says so when the work is already committed, and front matter is no subject', async () => {
  const w = fixture({ products: [] });
  await w.json(['run', 'T-1', '--no-merge', ...agentFlags('echo x > x', '---\nowner: a\n---\n# Add x\n')]);
  const { warnings } = await w.json(['resume', 'T-1', '-m', 'Too late']);
  expect(warnings).toContainEqual(expect.stringContaining('already committed'));
  expect(w.git('project', 'log', '-1', '--format=%s')).toBe('Add x');
});

test('hints carry --config along', async () => {
  const w = fixture();
  const [config] = (await w.json(['config'])).config.file.split('/').slice(-1);
  const elsewhere = { cwd: w.repo('app1') };
  const { error } = await w.run('T-1', 'echo {} > package.json', ['--config', `../project/${config}`], elsewhere);
  expect(await w.json(error.hints[0].split(' ').slice(1), elsewhere)).toMatchObject({ code: 0, findings: [] });
});

test('a task goes on without a remembered plugin that has gone, if told to', async () => {
  const w = fixture({ products: [] });
  const plugin = `${w.root}/gone.mjs`;
  writeFiles(w.root, { 'gone.mjs': "export default { name: 'gone', apiVersion: 1, apply() {} };" });
  await w.run('T-1', 'echo x > x', ['--no-merge', '--plugin', plugin]);
  rmSync(plugin);
  expect((await w.json(['resume', 'T-1'])).error.message).toContain(`--plugin ${plugin}=false`);
  expect(await w.json(['resume', 'T-1', '--plugin', `${plugin}=false`])).toMatchObject({ state: 'done' });
});

test('a batch takes mended targets, and says why an entry stopped', async () => {
  const w = fixture({ products: [], config: { provider: 'command', plugins: { command: { run: 'echo x > x' } } } });
  const batch = (entry) => {
    writeFiles(w.root, { 'tasks.yaml': `- { ${entry} }` });
    return w.cli(['batch', '../tasks.yaml']);
  };

  expect(await batch('id: A, prompt: a, targets: [typo]')).toMatchObject({ code: 3 });
  expect(await batch('id: A, prompt: other')).toMatchObject({
    code: 7,
    stdout: expect.stringContaining('already holds work'),
    stderr: expect.stringContaining('--reset-worktree'),
  });
  expect(await batch('id: A, prompt: a, targets: [x]')).toMatchObject({ code: 0 });
});

test("--repos adds up, and a product's target written as a path is caught before the agent runs", async () => {
  const w = fixture();
  expect((await w.run('T-1', 'true', ['--target', 'app1/a.txt'])).error.hints[0]).toContain('app1:a.txt');
  expect((await w.json(['prepare', 'T-1', '--repos', 'app1', '--repos', 'app2'])).repos).toHaveLength(3);
});

test('a trial that is repeated leaves the earlier results alone', async () => {
  const w = fixture({ products: [] });
  writeFiles(w.root, {
    'other.mjs': "export default { name: 'other', apiVersion: 1, provider: { command: 'true' }, apply() {} };",
  });
  const trial = ['trial', 'T', '--provider', 'other', '--plugin', '../other.mjs', ...agentFlags('echo x > x')];
  expect(await w.json(trial)).toMatchObject({ code: 0 });
  expect(await w.json(trial)).toMatchObject({
    code: 7,
    error: { message: expect.stringContaining('left work in T-command.') },
  });
});
