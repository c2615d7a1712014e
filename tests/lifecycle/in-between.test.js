import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { describe, expect, test } from 'vitest';
import { agentFlags, failure, fixture } from '../support/fixture.js';
import { gitWrapper } from '../support/git-wrapper.js';
import { expectNothingLeft, filesUnder, read } from '../support/state.js';

// What people do to a task, or to their repos, between two commands.

const REQUEST = { prompt: 'Do the task', provider: 'command' };
const STOP = { ...REQUEST, merge: false };

async function single(agent, options) {
  const w = fixture({ products: [], ...options });
  return { w, project: await w.open({ agent }), tree: w.worktree('T-1', 'project') };
}

test('a conflict without markers waits for a decision', async () => {
  const { w, project, tree } = await single(String.raw`printf 'task\0' > binary; echo task > old`, {
    files: { project: { binary: '\0', old: 'x\n' } },
  });
  await project.run('T-1', STOP);
  w.git('project', 'rm', '--quiet', 'old');
  w.commit('project', { binary: 'user\0' });
  await failure(project.sync('T-1'));

  expect(await failure(project.resume('T-1'))).toMatchObject({
    exitCode: 6,
    message: expect.stringContaining('conflict in binary, old.'),
  });
  rmSync(join(tree, 'old'));
  w.git(tree, 'add', 'binary');
  const { warnings } = await project.resume('T-1');

  expect([read(w.project, 'binary'), existsSync(w.repo('project', 'old'))]).toEqual(['task\0', false]);
  expect(warnings.join()).not.toMatch(/staged/i);
});

describe('a commit that the user dropped from a branch never comes back', () => {
  test('in a repo that the task left alone, and only takes in to validate', async () => {
    const w = fixture({ config: { validate: ['test ! -e "$HOME/strict" || test ! -e ../app2/secret'] } });
    w.commit('app2', { secret: 'x', fine: 'x' });
    const project = await w.open({ agent: 'echo x > ../app1/x' });
    await project.run('T-1', STOP);
    w.git('app2', 'rm', '--quiet', 'secret');
    w.git('app2', 'commit', '--quiet', '--amend', '--no-edit');
    const amended = w.git('app2', 'rev-parse', 'main');
    writeFiles(w.home, { strict: '' });

    expect((await project.resume('T-1')).state).toBe('done');

    expect(w.git('app2', 'rev-parse', 'main')).toBe(amended);
  });

  test("through a person's commit in the worktree, or through sync", async () => {
    const { w, project, tree } = await single();
    w.commit('project', { secret: 'x' });
    await project.prepare('T-1');
    w.git('project', 'reset', '--hard', 'HEAD~');
    w.commit(tree, { mine: 'x' });

    expect((await failure(project.resume('T-1'))).reason).toBe('rewritten');
    expect((await failure(project.sync('T-1'))).reason).toBe('rewritten');
  });
});

test.each(['merge', 'squash'])('a correction after a %s has landed lands too', async (integration) => {
  const { w, project, tree } = await single('echo x > bad', { config: { integration, validate: ['true'] } });
  await project.run('T-1', STOP);
  await project.merge('T-1');

  rmSync(join(tree, 'bad'));
  await project.commit('T-1');
  expect((await failure(project.remove('T-1'))).kind).toBe('refused');
  w.commit('project', { other: 'x' });
  await project.resume('T-1');

  expect(w.git('project', 'ls-files', 'bad', 'other')).toBe('other');
  expect(w.git('project', 'log', '--format=%s')).not.toContain('squashed');
  expectNothingLeft(w, ['project']);
});

test('a task keeps the config that it was started with', async () => {
  const w = fixture({ products: [] });
  writeFiles(w.project, { 'strict.json': '{ "validate": ["false"] }' });
  expect((await w.json(['run', 'T-1', '--config', 'strict.json', ...agentFlags('echo x > x')])).code).toBe(5);
  const project = await w.open();

  expect((await failure(project.commit('T-1'))).reason).toBe('validation');
  rmSync(w.repo('project', 'strict.json'));
  expect((await failure(project.commit('T-1'))).message).toContain('strict.json, which is gone');
  expect((await project.remove('T-1', { force: true })).step).toBe(null);
});

describe('set-up', () => {
  test("never claims a person's fix, and what it changed is rescued in case it was theirs", async () => {
    const install = 'echo setup | tee -a README.md >> generated; test -e "$HOME/ok"';
    const { w, project, tree } = await single('echo x > x', { config: { setup: { install } } });
    await failure(project.run('T-1', REQUEST));
    writeFiles(tree, { 'README.md': 'mended\n' });
    writeFiles(w.home, { ok: '' });

    await project.resume('T-1');

    expect([read(w.project, 'README.md'), existsSync(w.repo('project', 'generated'))]).toEqual([
      'mended\nsetup\n',
      false,
    ]);
    expect(Object.values(filesUnder(join(w.base, '.repoyoke/rescued')))).toContain('setup\nsetup\n');
  });

  test('output stays uncommitted when it lies in another repo, or the command was killed', async () => {
    const build =
      'if mkdir "$HOME/first"; then echo x > before-kill; kill -9 $PPID; exit; fi; echo x > ../app1/generated';
    const w = fixture({ products: ['app1'], config: { setup: { build } } });
    expect((await w.cli(['run', 'T-1', ...agentFlags('echo x > x')])).signal).toBe('SIGKILL');

    const { changes, setup_changes: bySetup } = await w.json(['resume', 'T-1']);

    expect([changes.map(({ path }) => path), bySetup]).toEqual([['x'], ['app1:generated', 'before-kill']]);
  });
});

test('a check does not make a task forget that its agent failed, or what it was asked', async () => {
  const { w, project } = await single('cat > asked; test -e "$HOME/ok"');
  await failure(project.run('T-1', REQUEST));
  await failure(project.resume('T-1', { prompt: 'And this' }));
  await project.check('T-1');
  writeFiles(w.home, { ok: '' });

  const { agent_runs: runs } = await project.resume('T-1');

  expect([runs.length, read(w.project, 'asked')]).toEqual([3, 'Do the task\n\nAnd this']);
  expect((await failure(project.resume('T-1', { prompt: 'More' }))).message).toContain('is finished');
});

test('a person who commits takes the work as it is', async () => {
  const { project } = await single('echo half > x; exit 1');
  await failure(project.run('T-1', STOP));

  await project.commit('T-1');

  expect(await project.resume('T-1')).toMatchObject({ state: 'done', agent_runs: [{}] });
});

test("after a hook has failed, a person's own commit is no finding", async () => {
  const { w, project, tree } = await single('echo x > x');
  writeFiles(w.repo('project', '.git'), { 'hooks/pre-commit': '#!/bin/sh\ntest -e mended\n' });
  await failure(project.run('T-1', REQUEST));

  w.commit(tree, { mended: '' });

  expect((await project.resume('T-1')).state).toBe('done');
});

test('restore undoes a release', async () => {
  const { project } = await single('echo x > x');
  await project.run('T-1', STOP);
  await project.release('T-1');

  await project.restore('T-1');

  expect((await project.resume('T-1')).state).toBe('done');
});

test('a renamed branch and a moved repo are named, with the way back', async () => {
  const w = fixture({ products: ['app1'] });
  const project = await w.open();
  await project.prepare('T-1');
  w.commit(w.worktree('T-1', 'app1'), { x: 'x' });

  w.git('app1', 'branch', '--move', 'trunk');
  expect((await failure(project.check('T-1'))).message).toContain('the integration branch main no longer exists');
  renameSync(w.repo('app1'), w.repo('moved'));
  for (const command of ['resume', 'diff'])
    expect((await failure(project[command]('T-1'))).hints).toContain('Move it back.');
});

test('a command that removes the folder that the shell is in says where to go', async () => {
  const { w, project, tree } = await single('echo x > x');
  await project.run('T-1', STOP);

  expect((await w.cli(['resume'], { cwd: tree, env: { PWD: tree } })).stdout).toContain(`next: cd ${w.project}\n`);
});

test('the agent is told what a person reverted, and why', async () => {
  const { w, project } = await single('cat > asked; grep -q Undone asked || echo x > .npmrc');
  await failure(project.run('T-1', REQUEST));
  await project.revert('T-1', ['.npmrc'], { reason: 'we use the default registry' });

  await project.resume('T-1', { prompt: 'Finish' });

  expect(read(w.project, 'asked')).toMatch(
    /^Do the task\n\n## Now[^]*Finish\n\n## Undone[^]*- .npmrc: we use the default registry\n$/,
  );
});

test('sync brings a kept branch up to date', async () => {
  const { w, project } = await single('echo x > x', { config: { integration: 'branch' } });
  await project.run('T-1', STOP);
  await project.merge('T-1');
  w.commit('project', { later: 'x' });

  await project.sync('T-1');

  expect(w.git('project', 'show', 'exec/T-1:later')).toBe('x');
});

test('a commit that a person makes while the landing waits is kept', async () => {
  const w = fixture({ products: ['app1'], config: { validate: ['true'] } });
  await (await w.open({ agent: 'echo x > x' })).run('T-1', STOP);
  w.commit('app1', { moved: 'x' });
  const byHand = `cd '${w.worktree('T-1', 'app1')}'; echo x > mine; git add mine; git commit -qm Mine`;
  const env = gitWrapper(
    w,
    `if [ "$1 $2" = "worktree list" ] && mkdir "$HOME/once" 2> /dev/null; then (${byHand}); fi`,
  );

  await (await w.open({ env })).resume('T-1');

  expect(w.git('app1', 'ls-files', 'mine', 'moved')).toBe('mine\nmoved');
});
