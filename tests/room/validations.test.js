import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';
import { read, until } from '../support/state.js';
import { REQUEST, passesInFreshClone, withApp } from './support.js';

test('whatever an agent leaves in its worktree, what lands passes in a fresh clone', async () => {
  // The test passes if every file that `needs` names is there, and says "good".
  const files = { '.gitignore': '*.local\nbuild/\nnode_modules/\n', needs: '', 'src/kept': 'good\n' };
  const validate =
    'for file in $(cat needs); do grep -q good $file || exit 1; done; mkdir -p build; echo good > build/a; echo bad > src/kept';
  const w = withApp({ validate: [validate] }, files);
  const project = await w.open({ agent: 'cd ../app; sh "$HOME/agent"' });
  const path = fc.constantFrom('a', 'src/b', 'src/kept', 'a.local', 'build/a', 'src/build/b', 'node_modules/a');
  const act = fc.constantFrom(
    (file) => `echo good > ${file}; echo ${file} >> needs`,
    (file) => `echo good > ${file}; echo ${file} >> needs`,
    (file) => `echo ${file} >> needs`,
    (file) => `echo good > ${file}; echo ${file} >> needs; echo /${file} >> .gitignore`,
    (file) => `echo bad > ${file}`,
  );
  const scripts = fc.sample(fc.noBias(fc.array(fc.tuple(act, path), { minLength: 1, maxLength: 2 })), {
    seed: 3,
    numRuns: 10,
  });

  const outcomes = new Set();
  for (const [number, steps] of scripts.entries()) {
    const script = [
      'mkdir -p build src/build node_modules',
      `echo ${number} > round`,
      ...steps.map(([step, file]) => step(file)),
    ].join('\n');
    writeFiles(w.home, { agent: script });
    outcomes.add(
      await project.run(`T-${number}`, REQUEST).then(
        ({ state }) => state,
        ({ reason }) => reason,
      ),
    );
    expect(passesInFreshClone(w, 'app', validate), script).toBe(true);
  }
  expect(outcomes).toEqual(new Set(['done', 'validation']));
});

test("a room shows the task's branch and clean files, and what is done there stays there", async () => {
  const validate = [
    'test "$(git branch --show-current)" = exec/T-1 && test -z "$(git status --porcelain)" && git describe --tags',
    'test "$SPECDOJO_REPO_APP" = "$PWD" && test -d "$REPOYOKE_ROOM/project" && echo "in $PWD/README.md"',
    'echo junk > junit.xml; echo clobbered > README.md; git config core.sshCommand planted; git tag planted',
  ];
  const w = withApp({ validate });
  w.git('app', 'tag', 'v1');

  const done = await (await w.open({ agent: 'echo work > ../app/README.md' })).run('T-1', REQUEST);

  expect(done.validations[1].output).toBe(`in ${w.worktree('T-1', 'app', 'README.md')}`);
  expect(done.warnings.join()).toContain('changed app:README.md in the clean room');
  expect([w.git('app', 'ls-files'), w.git('app', 'show', 'main:README.md'), w.git('app', 'tag')]).toEqual([
    'README.md',
    'work',
    'v1',
  ]);
  expect(read(w.repo('app', '.git/config'))).not.toContain('planted');
});

test('a failure on the base too can be accepted, for that command and those files', async () => {
  const w = withApp({ validate: ['false', 'test ! -e bad'] });
  const project = await w.open({ agent: 'touch ../app/bad' });

  const first = await failure(project.run('T-1', REQUEST));
  expect(first).toMatchObject({
    exitCode: 5,
    message: expect.stringContaining('on the base too'),
    report: { state: 'failed' },
  });
  expect(first.hints).toContain('repoyoke accept T-1 app:validate');
  await project.accept('T-1', ['app:validate']);

  const second = await failure(project.check('T-1'));
  expect(second.report).toMatchObject({
    findings: [],
    validations: [{ excused: 'accepted' }, { fails_on_base: false }],
  });

  w.git(w.worktree('T-1', 'app'), 'clean', '--force');
  writeFiles(w.worktree('T-1', 'app'), { good: '' });
  expect((await failure(project.check('T-1'))).report.findings).toMatchObject([{ id: 'app:validate' }]);
  await project.accept('T-1', ['app:validate'], { reason: 'main is red' });
  expect(await project.resume('T-1')).toMatchObject({ state: 'done', decisions: [{}, { reason: 'main is red' }] });
});

test('nothing is validated without a change, nor twice on the same files, and a flaky pass is named', async () => {
  const w = withApp({ validate: ['test ! -e work && exit; echo >> "$HOME/runs"; test $(wc -l < "$HOME/runs") -ge 2'] });
  const project = await w.open();
  await project.prepare('T-1');
  expect((await project.check('T-1')).validations).toEqual([]);

  writeFiles(w.worktree('T-1', 'app'), { work: '' });
  await failure(project.check('T-1'));
  await project.check('T-1');
  const done = await project.resume('T-1');

  expect(done.validations).toMatchObject([{ passed: true, earlier_failures: 1 }]);
  expect(done.warnings.join()).toContain('passed after 1 failure on the same files');
  expect(read(w.home, 'runs')).toBe('\n\n');
});

test('an edit that is saved while the validations run is validated too', async () => {
  const w = withApp({
    validate: ['test ! -e bad && touch "$HOME/started" && until [ -e "$HOME/go" ]; do sleep 0.02; done'],
  });
  const running = failure((await w.open({ agent: 'touch ../app/work' })).run('T-1', REQUEST));

  await until(() => existsSync(join(w.home, 'started')));
  writeFiles(w.worktree('T-1', 'app'), { bad: '' });
  writeFiles(w.home, { go: '' });

  expect(await running).toMatchObject({ reason: 'validation' });
});

test("the merged files are validated, and a branch's first parents stay its own", async () => {
  const w = withApp({ validate: ['test ! -e T-1 || test ! -e T-3'] });
  const project = await w.open({ agent: 'touch ../app/$REPOYOKE_TASK' });
  for (const id of ['T-1', 'T-2', 'T-3']) await project.run(id, { ...REQUEST, prompt: id, merge: false });

  await project.merge('T-1');
  const theirs = w.git('app', 'rev-parse', 'main');
  await project.sync('T-2');
  await project.merge('T-2');

  expect(w.git('app', 'rev-parse', 'main^1')).toBe(theirs);
  expect(await failure(project.merge('T-3'))).toMatchObject({ reason: 'validation' });
  expect(w.git('app', 'log', '--format=%s', 'exec/T-3')).toBe('T-3\nStart');
});

test('a sync with nothing to take in commits nothing', async () => {
  const w = withApp({});
  const project = await w.open();
  await project.prepare('T-1');
  writeFiles(w.worktree('T-1', 'app'), { work: '' });

  await project.sync('T-1');

  expect(w.git(w.worktree('T-1', 'app'), 'status', '--porcelain')).toBe('?? work');
});

test('relative paths between repos lead where they do between the checkouts', async () => {
  const w = fixture({
    products: ['ui_kit', 'apps/web', 'project/repos/api'],
    config: false,
    files: { project: { '.gitignore': 'repos/\n' } },
  });
  const web = 'cat ../../ui_kit/README.md ../../project/README.md';
  const own = 'cat repos/api/README.md ../apps/web/README.md';
  const repos = [
    { name: 'ui-kit', path: '../ui_kit' },
    { name: 'web', path: '../apps/web', validate: [web] },
    { name: 'api', path: 'repos/api' },
  ];
  w.configure({ repos, validate: [own] });

  const done = await (await w.open({ agent: `${own} && cd -P ../web && ${web} && touch work` })).run('T-1', REQUEST);

  expect(done).toMatchObject({ changes: [{ path: 'web:work' }], validations: [{ passed: true }, { passed: true }] });
  expect(done.warnings.filter((text) => !text.includes('not confined'))).toEqual([]);
  expect(existsSync(join(w.base, 'T-1'))).toBe(false);
});

test('a task can go on to mend a set-up that fails, and a mended set-up runs on resume', async () => {
  const w = withApp({ setup: { install: 'cat lockfile' }, validate: ['true'] });
  const project = await w.open({ agent: 'grep -q "Set-up failed" && touch ../app/lockfile' });

  expect(await failure(project.run('T-1', { ...REQUEST, merge: false }))).toMatchObject({ reason: 'setup' });
  expect(await project.resume('T-1')).toMatchObject({ step: 'merge' });

  w.configure({ repos: [{ name: 'app', path: '../app', setup: { install: 'touch "$HOME/mended"' } }] });
  await (await w.open()).prepare('T-1');
  expect(existsSync(join(w.home, 'mended'))).toBe(true);
});
