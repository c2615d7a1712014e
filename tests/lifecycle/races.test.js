import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';
import { gitWrapper } from '../support/git-wrapper.js';
import { expectNothingLeft, read, until } from '../support/state.js';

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

  expect(w.git('rival', 'rev-parse', 'HEAD')).toBe(w.git('app1', 'rev-parse', 'main'));
  expectNothingLeft(w, ['project']);
});
