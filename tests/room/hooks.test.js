import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, failure, fixture } from '../support/fixture.js';
import { filesUnder, read, until } from '../support/state.js';
import { REQUEST, withApp } from './support.js';

const WORK = 'cd ../app; echo work >> README.md; echo new > new; echo precious > .env';
const hook = (w, script, name = 'pre-commit') =>
  writeFiles(w.repo('app', '.git/hooks'), { [name]: `#!/bin/sh\n${script}\n` });

test('a kill while a hook has everything in a stash leaves the worktree as it was', async () => {
  const w = withApp({}, { '.gitignore': '.env\n' });
  hook(w, '[ -e "$HOME/in" ] && exit; git stash --quiet --all; touch "$HOME/in"; sleep 100');
  const { child, done } = w.start(['run', 'T-1', ...agentFlags(WORK)]);

  await until(() => existsSync(join(w.home, 'in')));
  child.kill('SIGKILL');
  await done;

  expect(filesUnder(w.worktree('T-1', 'app'))).toMatchObject({
    'README.md': '# app\nwork\n',
    new: 'new\n',
    '.env': 'precious\n',
  });
  expect(await w.json(['resume', 'T-1'])).toMatchObject({ code: 0 });
  expect([w.git('app', 'show', 'main:new'), w.git('app', 'stash', 'list')]).toEqual(['new', '']);
});

test('a hook that passes with the work in a stash commits nothing, and takes nothing', async () => {
  const w = withApp({});
  hook(w, 'git stash --quiet');

  const error = await failure((await w.open({ agent: WORK })).run('T-1', REQUEST));

  expect(error).toMatchObject({ reason: 'hook', message: expect.stringContaining('in a stash') });
  expect(read(w.worktree('T-1', 'app', 'README.md'))).toBe('# app\nwork\n');
});

test('a fixer that fails runs again on its output, and only what it staged or changed lands, validated once', async () => {
  const w = withApp({ validate: ['echo >> "$HOME/runs"; grep -q NEW new'] }, { obsolete: '' });
  hook(w, 'touch stray; grep -q NEW new && exit; echo NEW > new; touch made; git add made; git rm -q obsolete; exit 1');

  await (await w.open({ agent: 'echo new > ../app/new' })).run('T-1', REQUEST);

  expect([w.git('app', 'ls-files'), w.git('app', 'show', 'main:new')]).toEqual(['README.md\nmade\nnew', 'NEW']);
  expect(read(w.home, 'runs')).toBe('\n');
});

test('a hook cannot have a file from elsewhere read as the message', async () => {
  const w = withApp({});
  writeFiles(w.home, { secret: 'made up' });
  hook(w, 'ln -sf "$HOME/secret" "$1"', 'commit-msg');

  expect(await failure((await w.open({ agent: WORK })).run('T-1', REQUEST))).toMatchObject({ reason: 'hook' });
});

test('sync does not wait on a hook that main has mended, and the hook then sees all the work', async () => {
  const w = withApp({}, { '.githooks/pre-commit': '#!/bin/sh\nexit 1\n' });
  w.git('app', 'config', 'core.hooksPath', '.githooks');
  const project = await w.open({ agent: 'echo new > ../app/new' });
  await failure(project.run('T-1', REQUEST));
  w.commit('app', { '.githooks/pre-commit': '#!/bin/sh\ngit diff --cached --name-only > "$HOME/staged"\n' });

  await project.sync('T-1');

  expect(await failure(project.merge('T-1'))).toMatchObject({ kind: 'refused' });
  expect(await project.resume('T-1')).toMatchObject({ state: 'done' });
  expect(read(w.home, 'staged')).toBe('new\n');
});

test('a tracked hook that the task deletes is gone from the room too', async () => {
  const files = { 'tools/pre-commit': '#!/bin/sh\nexit 1\n', 'tools/lib': '' };
  const w = withApp({ validate: ['test ! -e tools/lib'] }, files);
  w.git('app', 'config', 'core.hooksPath', 'tools');
  const project = await w.open({ agent: 'rm -r ../app/tools' });
  const { report } = await failure(project.run('T-1', REQUEST));

  await project.accept(
    'T-1',
    report.findings.map(({ id }) => id),
  );

  expect(await project.resume('T-1')).toMatchObject({ state: 'done', validations: [{ passed: true }] });
});

test('a hook that stages everything leaves out the link to a repo that is cloned inside', async () => {
  const w = fixture({ products: ['project/api'], config: false, files: { project: { '.gitignore': 'api/\n' } } });
  w.configure({ repos: [{ name: 'api', path: 'api' }], validate: ['test -z "$(git status --porcelain)"'] });
  writeFiles(w.repo('project', '.git/hooks'), { 'pre-commit': '#!/bin/sh\ngit add --all\n' });

  const done = await (await w.open({ agent: 'touch work' })).run('T-1', REQUEST);

  expect(done.changes).toMatchObject([{ path: 'work' }]);
});
