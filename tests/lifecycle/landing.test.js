import { existsSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { describe, expect, test } from 'vitest';
import { EDIT_ALL, failure, fixture } from '../support/fixture.js';
import { gitWrapper } from '../support/git-wrapper.js';
import { expectNothingLeft, filesUnder, read, tips } from '../support/state.js';

const FILES = { app2: { a: 'one\n', b: 'two\n', '.gitignore': '*.local\n' } };
const CHANGE = `${EDIT_ALL}; cd ../app2; echo task >> a; mkdir new; echo x > new/file`;

async function committed({ script = CHANGE, before, ...options } = {}) {
  const w = fixture({ files: FILES, ...options });
  before?.(w);
  const project = await w.open({ agent: script });
  await project.run('T-1', { prompt: 'Do the task', provider: 'command', merge: false });
  return { w, project, app2: (...args) => w.git('app2', ...args) };
}

const withIntegration = (integration) => ({
  integration,
  repos: ['app1', 'app2'].map((name) => ({ name, path: `../${name}`, integration })),
});
const checkout = (w) => Object.entries(filesUnder(w.repo('app2'))).filter(([path]) => !path.startsWith('.git/'));

test('what is in the way in the second repo stops the first from landing, and is left as it is', async () => {
  const { w, project, app2 } = await committed();
  const write = (files) => writeFiles(w.repo('app2'), files);
  const quietly = (...args) => expect(() => app2(...args)).toThrow();
  w.commit('app2', { b: 'main\n' });
  app2('branch', 'side', 'main~');
  app2('switch', '--quiet', 'side');
  w.commit('app2', { b: 'side\n' });
  writeFileSync(w.repo('patch'), `${app2('format-patch', '-1', '--stdout')}\n`);
  app2('switch', '--quiet', 'main');
  const reset = () => app2('reset', '--hard');
  const rows = [
    ['an overlapping edit', () => write({ a: 'mine\n' }), /in the way: app2:a\./, reset],
    ['a staged edit', () => (write({ a: 'mine\n' }), app2('add', 'a')), /in the way: app2:a\./, reset],
    [
      'an edit under assume-unchanged',
      () => (app2('update-index', '--assume-unchanged', 'a'), write({ a: 'mine\n' })),
      /app2:a\./,
      () => (app2('update-index', '--no-assume-unchanged', 'a'), reset()),
    ],
    ['an unstaged deletion', () => rmSync(w.repo('app2', 'a')), /in the way: app2:a\./, reset],
    ['an untracked file', () => write({ 'T-1.txt': 'mine' }), /app2:T-1.txt/, () => app2('clean', '-fdx')],
    [
      'an ignored file where a folder goes',
      () => write({ '.git/info/exclude': 'new\n', new: 'mine' }),
      /app2:new\./,
      () => app2('clean', '-fdx'),
    ],
    [
      'an ignored folder where a file goes',
      () => write({ 'T-1.txt/x.local': 'mine' }),
      /T-1.txt\/x.local/,
      () => app2('clean', '-fdx'),
    ],
    ['a merge', () => quietly('merge', 'side'), /merge is under way/, () => app2('merge', '--abort')],
    ['a rebase', () => quietly('rebase', 'side'), /rebase of main is under way/, () => app2('rebase', '--abort')],
    ['an am', () => quietly('am', w.repo('patch')), /am is under way/, () => app2('am', '--abort')],
    [
      'a bisect',
      () => (app2('bisect', 'start'), app2('checkout', '--quiet', 'HEAD~')),
      /bisect of main/,
      () => app2('bisect', 'reset'),
    ],
    [
      'a second checkout',
      () => app2('worktree', 'add', '--force', w.repo('twice'), 'main'),
      /checked out twice/,
      () => app2('worktree', 'remove', w.repo('twice')),
    ],
    [
      "another git's lock",
      () => write({ '.git/index.lock': '' }),
      /another git holds .*index.lock/,
      () => rmSync(w.repo('app2', '.git/index.lock')),
    ],
  ];
  const before = tips(w);

  for (const [name, arrange, message, undo] of rows) {
    arrange();
    const files = checkout(w);
    expect(await failure(project.merge('T-1')), name).toMatchObject({
      kind: 'refused',
      message: expect.stringMatching(message),
    });
    expect([tips(w), checkout(w)], name).toEqual([before, files]);
    undo();
  }
  await project.resume('T-1');
  expectNothingLeft(w);
});

test("a dirty checkout keeps the user's staged, unstaged and untracked work, whatever its merge settings", async () => {
  const { w, project, app2 } = await committed();
  writeFiles(w.repo('app2'), { b: 'staged\n' });
  app2('add', 'b');
  writeFiles(w.repo('app2'), {
    b: 'unstaged\n',
    untracked: 'x',
    '.git/hooks/post-merge': '#!/bin/sh\ntouch "$HOME/ran"\n',
  });
  utimesSync(w.repo('app2', 'a'), 1, 1);
  for (const pair of [
    ['merge.autoStash', 'true'],
    ['branch.main.mergeOptions', '--squash'],
    ['merge.ff', 'false'],
  ])
    app2('config', ...pair);

  await project.resume('T-1');

  expect(read(w.repo('app2', 'a'))).toBe('one\ntask\n');
  expect([app2('status', '--porcelain'), app2('show', ':b'), read(w.repo('app2', 'b')), app2('stash', 'list')]).toEqual(
    ['MM b\n?? untracked', 'staged', 'unstaged\n', ''],
  );
  expect(existsSync(join(w.home, 'ran'))).toBe(false);
});

test('a branch that is checked out in a linked worktree lands there', async () => {
  const { w, project, app2 } = await committed();
  app2('switch', '--quiet', '--create', 'other');
  app2('worktree', 'add', '--quiet', w.repo('linked'), 'main');

  await project.merge('T-1');

  expect([read(w.repo('linked', 'a')), read(w.repo('app2', 'a')), w.git('linked', 'status', '--porcelain')]).toEqual([
    'one\ntask\n',
    'one\n',
    '',
  ]);
});

describe('after the integration branch has moved', () => {
  test.each([
    ['merge', ['fast-forward', 'merge', 'fast-forward'], "Merge branch 'exec/T-1' into main\nMoved\nStart"],
    ['squash', ['squash', 'squash', 'squash'], 'Do the task\nMoved\nStart'],
  ])('%s lands both sides, as the dry run said', async (integration, actions, log) => {
    const { w, project, app2 } = await committed({ config: withIntegration(integration) });
    w.commit('app2', { b: 'moved\n' }, 'Moved');
    const before = tips(w);

    const { plan } = await project.merge('T-1', { dryRun: true });
    expect(plan.map(({ action, files }) => [action, files])).toEqual([
      [actions[0], 1],
      [actions[1], 3],
      [actions[2], 1],
    ]);
    expect(tips(w)).toEqual(before);

    await project.merge('T-1');
    expect(app2('log', '--first-parent', '--format=%s')).toBe(log);
    expect([read(w.repo('app2', 'a')), read(w.repo('app2', 'b'))]).toEqual(['one\ntask\n', 'moved\n']);
    expect(w.git('project', 'ls-files', '.repoyoke')).toBe(
      '.repoyoke/tasks/T-1/plan.md\n.repoyoke/tasks/T-1/result.md',
    );

    // Only the record can tell that a squash was delivered once its lines have changed again.
    w.commit('app2', { a: 'rewritten\n' });
    await project.remove('T-1');
    expectNothingLeft(w);
  });

  test("a conflict lands nothing, even if the task's own attributes would hide it", async () => {
    const { w, project } = await committed();
    w.commit('app2', { a: 'one\nuser\n' });
    writeFiles(w.worktree('T-1', 'app2'), { '.gitattributes': 'a merge=union\n' });
    await failure(project.check('T-1'));
    await project.accept('T-1', ['app2:.gitattributes']);
    const before = tips(w);

    const error = await failure(project.resume('T-1'));

    expect(error).toMatchObject({ exitCode: 6, hints: ['repoyoke sync T-1'], report: { state: 'conflict' } });
    expect(error.message).toMatch(/app2:a\.\nNothing has landed/);
    expect(tips(w)).toEqual(before);
    expect(w.git('app2', 'status', '--porcelain')).toBe('');
  });

  test('a commit that the user dropped is not brought back', async () => {
    const { w, project, app2 } = await committed({ before: (workspace) => workspace.commit('app2', { secret: 'x' }) });
    const dropped = app2('rev-parse', 'main');
    app2('reset', '--hard', 'main~');

    expect((await failure(project.merge('T-1'))).reason).toBe('rewritten');
    w.git(w.worktree('T-1', 'app2'), 'rebase', '--quiet', '--onto', 'main', dropped);
    await project.resume('T-1');

    expect(app2('ls-files')).toBe('.gitignore\nREADME.md\nT-1.txt\na\nb\nnew/file');
  });

  test('what lands is validated together with what landed before it', async () => {
    const validate = ['echo run >> "$HOME/runs"; ! grep -q incompatible ../app2/b'];
    const { w, project } = await committed({ config: { validate } });
    await project.check('T-1');
    expect(read(w.home, 'runs')).toBe('run\n');

    w.commit('app2', { b: 'incompatible\n' });
    const before = tips(w);
    expect(await failure(project.merge('T-1'))).toMatchObject({ exitCode: 5, reason: 'validation' });
    expect(tips(w)).toEqual(before);

    w.commit('app2', { b: 'fine\n' });
    await project.sync('T-1');
    w.commit('app1', { later: 'x' });
    const { changes } = await project.resume('T-1');
    expect(changes.map(({ path }) => path)).not.toContain('app2:b');
    expect(read(w.home, 'runs')).toBe('run\n'.repeat(4));
    expectNothingLeft(w);
  });
});

test('integration: branch keeps the committed branches, and prune deletes them only once merged', async () => {
  const { w, project } = await committed({ config: withIntegration('branch'), script: 'echo x > ../app2/x' });
  const before = tips(w);

  const { repos } = await project.resume('T-1');

  expect(tips(w)).toEqual(before);
  expect(repos.map(({ landed }) => landed)).toEqual([
    w.git('project', 'rev-parse', 'exec/T-1'),
    null,
    w.git('app2', 'rev-parse', 'exec/T-1'),
  ]);
  expect(w.git('project', 'show', 'exec/T-1:.repoyoke/tasks/T-1/result.md')).toContain('T-1');
  expect((await project.prune()).unmerged).toHaveLength(2);
  for (const repo of ['app2', 'project']) w.git(repo, 'merge', '--quiet', 'exec/T-1');
  expect((await project.prune()).deleted).toHaveLength(2);
  expectNothingLeft(w);
});

test('a landing that stops part-way says where, removes nothing, and resumes after a gc', async () => {
  const { w, project } = await committed({ config: withIntegration('squash') });
  const before = tips(w);
  const env = gitWrapper(w, 'case "$PWD $1" in */app2\\ merge) echo "disk trouble" >&2; exit 128;; esac');

  const error = await failure((await w.open({ env })).resume('T-1'));

  expect(error.report.state).toBe('partial');
  expect(error.message).toMatch(/disk trouble\nLanded: app1\. Not landed: app2, project\./);
  expect(tips(w).map((tip, position) => tip === before[position])).toEqual([false, true, true]);
  expect((await failure(project.remove('T-1'))).kind).toBe('refused');

  for (const repo of ['app2', 'project']) w.git(repo, 'gc', '--quiet', '--prune=now');
  await project.resume('T-1');
  for (const repo of ['app1', 'app2', 'project']) expect(w.git(repo, 'log', '--format=%s')).toBe('Do the task\nStart');
  expectNothingLeft(w);
});

test.each([
  ['commits', 'git commit -q --allow-empty -m Raced'],
  [
    'holds the lock on the branch',
    'touch .git/refs/heads/main.lock; GIT_CONFIG_COUNT=0 git "$@" || rm .git/refs/heads/main.lock; exit 1',
  ],
])('the landing completes when the user %s just before the fast-forward', async (_name, race) => {
  const { w } = await committed();
  const env = gitWrapper(w, `case "$PWD $1" in */app2\\ merge) if mkdir "$HOME/raced"; then ${race}; fi;; esac`);

  await (await w.open({ env })).resume('T-1');

  expect(existsSync(join(w.home, 'raced'))).toBe(true);
  expect(read(w.repo('app2', 'a'))).toBe('one\ntask\n');
  expectNothingLeft(w);
});
