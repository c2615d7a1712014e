import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { expectNothingLeft, read } from '../support/state.js';

test('git-crypt files are plain in the worktree and the room, and land encrypted', async () => {
  const check = 'grep -q plain keys.txt && git status --short';
  const w = fixture({ products: [], sandbox: true, config: { validate: [`${check} && grep -q more keys.txt`] } });
  w.git('project', 'crypt', 'init');
  w.commit('project', { '.gitattributes': 'keys.txt filter=git-crypt diff=git-crypt\n', 'keys.txt': 'plain\n' });
  writeFiles(w.project, { '.git/hooks/pre-commit': '#!/bin/sh\ngit add keys.txt\n' });
  const project = await w.open({ agent: `${check} && echo more >> keys.txt && git diff` });
  await project.run('T-1', { provider: 'command', prompt: 'Work', merge: false });
  rmSync(w.worktree('T-1', 'project'), { recursive: true });

  await project.resume('T-1');

  expect(read(w.project, 'keys.txt')).toBe('plain\nmore\n');
  expect(w.git('project', 'cat-file', 'blob', 'main:keys.txt')).toContain('GITCRYPT');
  expectNothingLeft(w, ['project']);
});

test("direnv's trust in the checkout is named, and the line that is given mends it", async () => {
  const w = fixture({ products: [], sandbox: true, files: { project: { '.envrc': 'export MODE=dev\n' } } });
  execFileSync('direnv', ['allow'], { cwd: w.project, env: w.env });

  const [, line, file] = /: add (.+) to (.+)$/.exec((await (await w.open()).prepare('T-1')).warnings.join());
  writeFiles('/', { [file]: line });
  w.configure({ validate: ['direnv exec . printenv MODE'], plugins: { sandbox: { readable: [file] } } });

  const project = await w.open({ agent: 'direnv exec . printenv MODE > mode' });
  const { warnings } = await project.run('T-2', { provider: 'command', prompt: 'Work' });
  expect([read(w.project, 'mode'), warnings]).toEqual(['dev\n', []]);
});
