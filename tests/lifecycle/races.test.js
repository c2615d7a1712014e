import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';
import { gitWrapper } from '../support/git-wrapper.js';
import { expectNothingLeft, filesUnder, read, until } from '../support/state.js';

async function readyToLand() {
  const w = fixture({ products: [], files: { project: { edited: 'old\n', deleted: 'old\n' } } });
  const project = await w.open({ agent: 'echo new | tee edited added > later; rm deleted' });
  await project.run('T-1', { provider: 'command', prompt: 'Work', merge: false });
  return { w, project };
}

test.for(['SIGINT', 'SIGKILL'])('%s to the whole group does not stop a fast-forward half-way', async (signal) => {
  const { w, project } = await readyToLand();
  const pause = `touch "$HOME/merging"; until test -e "$HOME/go"; do sleep 0.01; done`;
  const env = gitWrapper(w, `if [ "$1" = merge ]; then ${pause}; fi`);
  const { child, done } = w.start(['merge', 'T-1'], { env, detached: true });
  await until(() => existsSync(join(w.home, 'merging')));

  process.kill(-child.pid, signal);
  writeFiles(w.home, { go: '' });

  await done;
  await until(() => w.git('project', 'ls-tree', 'main', 'later'));
  expect((await project.resume('T-1')).state).toBe('done');
  expectNothingLeft(w, ['project']);
});

test("a fast-forward that a power cut left half-written is finished, but never over the user's own edit", async () => {
  const { w, project } = await readyToLand();
  writeFiles(w.project, { edited: 'new\n', added: 'mine\n' });
  rmSync(w.repo('project', 'deleted'));
  expect((await failure(project.resume('T-1'))).message).toContain('in the way: added.');

  writeFiles(w.project, { added: 'new\n' });
  await project.resume('T-1');

  expect(read(w.project, 'later')).toBe('new\n');
  expectNothingLeft(w, ['project']);
});

test('a task whose id another project takes at the same moment leaves that branch alone', async () => {
  const w = fixture({ products: ['app1'] });
  const rival = `git -C '${w.repo('app1')}' worktree add --quiet -b exec/T-1 '${w.repo('rival')}'`;
  const env = gitWrapper(w, `case "$PWD $*" in */app1\\ worktree\\ add*) ${rival};; esac`);

  expect(await failure((await w.open({ env })).prepare('T-1'))).toMatchObject({
    kind: 'refused',
    message: expect.stringContaining(`checked out in ${w.repo('rival')}`),
  });

  expect(existsSync(join(w.base, '.repoyoke/tasks/T-1'))).toBe(false);
  expect(w.git('rival', 'rev-parse', 'HEAD')).toBe(w.git('app1', 'rev-parse', 'main'));
  expectNothingLeft(w, ['project']);
});

test.for([
  ['beforeRemove', 'refused'],
  ['removeWorktree', 'rescued'],
])('a save as late as %s is not lost: it is %s', async ([hook, outcome]) => {
  const w = fixture({ products: ['app1'] });
  const save = () => writeFiles(w.worktree('T-1', 'project'), { 'notes.md': 'mine' });
  const apply = (hooks) =>
    hooks[hook].tap({ name: 'editor', stage: -100 }, ({ repo }) => void (repo.isProject || save()));
  const project = await w.open({ plugins: [{ name: 'editor', apiVersion: 1, apply }] });
  await project.prepare('T-1');

  if (outcome === 'refused') {
    expect((await failure(project.remove('T-1'))).reason).toBe('holds-work');
    expect(read(w.worktree('T-1', 'project', 'notes.md'))).toBe('mine');
    expect(w.git(w.worktree('T-1', 'app1'), 'status', '--short', '--branch')).toBe('## exec/T-1');
  } else {
    expect((await project.remove('T-1')).warnings.join()).toContain('while it was being removed');
    expect(Object.values(filesUnder(join(w.base, '.repoyoke/rescued')))).toContain('mine');
  }
});

test('what a shell left in a finished task writes is kept, and reaches no other task', async () => {
  const w = fixture({ products: [], files: { project: { 'lib/a': 'a\n' } } });
  const project = await w.open();
  await project.prepare('T-1');
  const shell = spawn('sh', ['-c', 'read -r line; echo "$line" > late'], { cwd: w.worktree('T-1', 'project', 'lib') });
  await project.remove('T-1');
  await project.prepare('T-2');

  shell.stdin.end('mine\n');
  await once(shell, 'exit');

  expect(w.git(w.worktree('T-2', 'project'), 'status', '--short')).toBe('');
  expect(Object.values(filesUnder(join(w.base, '.repoyoke/rescued')))).toContain('mine\n');
});
