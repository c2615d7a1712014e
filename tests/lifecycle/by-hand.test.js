import { rmSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';

// Git commands that people give themselves, around a landing.

async function committed(config, before) {
  const w = fixture({ products: [], config });
  before?.(w);
  await w.run('T-1', 'echo x > x; echo debug > debug', ['--no-merge']);
  const tree = w.worktree('T-1', 'project');
  return {
    w,
    tree,
    git: (...args) => w.git(tree, ...args),
    files: () => w.git('project', 'ls-tree', '--name-only', 'main'),
  };
}

function collectGarbage(w) {
  w.git('project', 'reflog', 'expire', '--expire=now', '--all');
  w.git('project', 'gc', '--quiet', '--prune=now');
}

test.each(['merge', 'squash'])(
  'amending what a %s has landed is refused, and the hint lands the change',
  async (integration) => {
    const { w, git, files } = await committed({ integration });
    await w.json(['merge', 'T-1']);
    git('rm', '--quiet', 'debug');
    git('commit', '--quiet', '--amend', '--no-edit');

    const { code, error } = await w.json(['resume', 'T-1']);
    expect(code).toBe(7);
    git(...error.hints[1].split(' ').slice(3));

    expect(await w.json(['resume', 'T-1'])).toMatchObject({ state: 'done' });
    expect(files()).not.toContain('debug');
  },
);

test('a task whose branch was merged by hand goes on', async () => {
  const { w, tree, files } = await committed({ validate: ['true'] });
  w.git('project', 'merge', '--quiet', 'exec/T-1');
  writeFiles(tree, { more: '' });
  expect(await w.json(['resume', 'T-1'])).toMatchObject({ state: 'done' });
  expect(files()).toContain('more');
});

test('a landed task that is rebased onto its own squash still reports and verifies its work', async () => {
  const { w, git } = await committed({ integration: 'squash' }, ({ commit }) => commit('project', { first: '' }));
  w.commit('project', { other: '' });
  await w.json(['merge', 'T-1']);
  git('rebase', 'main');
  expect(await w.json(['resume', 'T-1'])).toMatchObject({ state: 'done', changes: [{ path: 'debug' }, { path: 'x' }] });
  expect(await w.json(['evidence', 'T-1', '--verify'])).toMatchObject({ code: 0 });
});

test('a task goes on once its old base has been purged', async () => {
  const { w, git, files } = await committed({ validate: ['true'] }, ({ commit }) => commit('project', { secret: 's' }));
  w.git('project', 'reset', '--quiet', '--hard', 'HEAD~');
  git('rebase', '--onto', 'main', 'HEAD~');
  collectGarbage(w);
  const resumed = await w.json(['resume', 'T-1']);
  expect(resumed, resumed.error?.message).toMatchObject({ state: 'done' });
  expect(files()).not.toContain('secret');
});

test('a commit on no branch outlives a worktree that is deleted and made again', async () => {
  const { w, tree, git } = await committed();
  git('switch', '--quiet', '--detach');
  git('commit', '--quiet', '--allow-empty', '--message', 'Detached');
  const commit = git('rev-parse', 'HEAD');
  rmSync(tree, { recursive: true });
  await w.json(['prepare', 'T-1']);
  collectGarbage(w);
  expect(w.git('project', 'log', '-1', '--format=%s', commit)).toBe('Detached');
});

test("a squash has the message as the repo's hooks left it", async () => {
  const hook = '#!/bin/sh\ntext=$(cat "$1"); echo "[AB-1] $text" > "$1"\n';
  const { w } = await committed({ integration: 'squash' }, ({ project }) =>
    writeFiles(project, { '.git/hooks/commit-msg': hook }),
  );
  await w.json(['resume', 'T-1']);
  expect(w.git('project', 'log', '-1', '--format=%s')).toBe('[AB-1] Do the task');
});
