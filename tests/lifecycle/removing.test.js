import { existsSync, readdirSync, renameSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { describe, expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';
import { expectNothingLeft, filesUnder, read } from '../support/state.js';

const IGNORES = { '.gitignore': '.env\nscratch/\nnode_modules/\nbuild/\ndist/\n', 'src/a': 'a\n' };

async function prepared({ before, ...options } = {}) {
  const w = fixture({ products: ['app1'], files: { app1: IGNORES }, ...options });
  before?.(w);
  const project = await w.open();
  await project.prepare('T-1');
  const tree = w.worktree('T-1', 'app1');
  return {
    w,
    project,
    tree,
    git: (...args) => w.git(tree, ...args),
    rescued: () => filesUnder(join(w.base, '.repoyoke/rescued')),
  };
}

const withoutPointer = (folder) => ({ ...filesUnder(folder), '.git': undefined });

function addSubmodule(w) {
  w.git(w.root, 'clone', '--quiet', 'project', 'lib');
  w.git('app1', '-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', w.repo('lib'), 'lib');
  w.git('app1', 'config', 'submodule.lib.ignore', 'all');
  w.git('app1', 'commit', '--quiet', '--message', 'Add a submodule');
  w.git('app1', 'submodule', '--quiet', 'deinit', 'lib');
}

const INIT_SUBMODULES = ['-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'update', '--init'];

describe('remove keeps every worktree, and --force can be undone after a gc', () => {
  test.each([
    [
      'a new file that git is told not to show',
      ({ tree, git }) => (
        git('config', 'status.showUntrackedFiles', 'no'),
        writeFiles(tree, { new: 'x', '.env': 'y' })
      ),
      /changes in new/,
    ],
    [
      'an edit under assume-unchanged',
      ({ tree, git }) => (git('update-index', '--assume-unchanged', 'src/a'), writeFiles(tree, { 'src/a': 'b\n' })),
      /changes in src\/a/,
    ],
    [
      'an edit under skip-worktree',
      ({ tree, git }) => (git('update-index', '--skip-worktree', 'src/a'), writeFiles(tree, { 'src/a': 'b\n' })),
      /changes in src\/a/,
    ],
    [
      'content that is only staged',
      ({ tree, git }) => (
        writeFiles(tree, { 'src/a': 'staged\n' }),
        git('add', '.'),
        writeFiles(tree, { 'src/a': 'a\n' })
      ),
      /staged changes in src\/a/,
    ],
    ['an undelivered commit', ({ w, tree }) => w.commit(tree, { new: 'x' }), /has commits that main lacks/],
    [
      'a commit on a detached HEAD',
      ({ w, tree, git }) => (git('switch', '--detach'), w.commit(tree, { new: 'x' })),
      /commits on no branch/,
    ],
    [
      'a paused rebase',
      ({ w, tree, git }) => (
        w.commit(tree, { new: 'x' }),
        git('-c', 'sequence.editor=echo break >', 'rebase', '-i', 'main')
      ),
      /rebase is under way/,
    ],
    [
      'a nested repo with no commit',
      ({ w, tree }) => (w.git(tree, 'init', '--template=', 'pkg'), writeFiles(tree, { 'pkg/x': 'x' })),
      /could not be read|changes in pkg/,
    ],
    [
      "a file in an uninitialised submodule's folder",
      ({ tree }) => writeFiles(tree, { 'lib/x': 'x' }),
      /submodule's folder: lib\/x/,
      addSubmodule,
    ],
    [
      'a commit in a submodule',
      ({ w, tree, git }) => (git(...INIT_SUBMODULES), w.commit(join(tree, 'lib'), { x: 'x' })),
      /lib has commits that exist nowhere else/,
      addSubmodule,
    ],
  ])('%s', async (_name, act, reason, before) => {
    const task = await prepared({ before });
    const { w, project, tree, git } = task;
    act(task);
    const state = () => [
      withoutPointer(tree),
      git('status', '--porcelain=v2', '--branch', '--ignore-submodules=none'),
      git('diff', '--cached'),
    ];
    const held = state();

    expect(await failure(project.remove('T-1'))).toMatchObject({
      kind: 'refused',
      message: expect.stringMatching(reason),
    });
    expect(readdirSync(join(w.base, 'T-1')).sort()).toEqual(['app1', 'project']);

    await project.remove('T-1', { force: true });
    expect(existsSync(join(w.base, 'T-1'))).toBe(false);
    expect(w.git('app1', 'branch', '--list', 'exec/*')).toBe('');
    w.git('app1', 'reflog', 'expire', '--expire=now', '--all');
    w.git('app1', 'gc', '--quiet', '--prune=now');

    expect((await project.restore('T-1')).state).toBe('ready');
    expect(state()).toEqual(held);
    expect(w.git('app1', 'for-each-ref', 'refs/repoyoke')).toBe('');
  });
});

test('all that is ignored and was made since set-up is kept, whatever its folder is called', async () => {
  const install =
    'for folder in scratch build node_modules; do mkdir $folder; echo setup | tee $folder/same > $folder/edited; done';
  const { w, project, tree, rescued } = await prepared({
    config: { repos: [{ name: 'app1', path: '../app1', setup: { install } }] },
    before: ({ root }) => writeFiles(root, { 'older/notes': 'mine' }),
  });
  const mine = ['.env', 'build/edited', 'scratch/edited', 'src/build/deep/new', 'node_modules/edited'];
  writeFiles(tree, Object.fromEntries(mine.map((path) => [path, 'mine'])));
  renameSync(w.repo('older'), join(tree, 'dist'));
  w.git(tree, 'init', '--template=', 'scratch/clone');
  w.git(tree, 'init', '--template=', 'src');

  const { warnings } = await project.remove('T-1');

  const saved = Object.keys(rescued()).flatMap((path) => path.split('/files/app1/')[1] ?? []);
  expect(saved.filter((path) => !path.endsWith('.git/config')).sort()).toEqual([
    '.env',
    'build/edited',
    'dist/notes',
    'scratch/clone/.git/HEAD',
    'scratch/edited',
    'src/.git/HEAD',
    'src/build/deep/new',
  ]);
  expect(Object.keys(filesUnder(join(w.base, '.repoyoke/set-aside')))).toEqual([
    expect.stringMatching(/-T-1\/app1\/node_modules\/edited$/),
  ]);
  expect(warnings).toEqual([expect.stringContaining('app1:.env')]);
  expect((await project.prune()).expired).toEqual([]);
  expect((await project.prune({ rescued: true })).expired).toHaveLength(1);
  expectNothingLeft(w, ['app1', 'project']);
});

test('what was written by hand after a killed set-up is kept, whatever its folder is called', async () => {
  const install = 'test -e "$HOME/once" || { touch "$HOME/once"; kill -9 $PPID; }';
  const files = { project: { ...IGNORES, 'src/target/a': 'a\n' } };
  const w = fixture({ products: [], files, config: { setup: { install } } });
  expect((await w.cli(['prepare', 'T-1'])).signal).toBe('SIGKILL');
  const mine = ['build/deploy.sh', 'src/target/a', 'scratch/notes'];
  writeFiles(w.worktree('T-1', 'project'), Object.fromEntries(mine.map((path) => [path, 'mine'])));
  const project = await w.open();
  await project.prepare('T-1');

  const { records } = await project.remove('T-1');

  expect(filesUnder(join(records.rescued, 'files/project'))).toEqual(
    Object.fromEntries(mine.map((path) => [path, 'mine'])),
  );
});

test('a removal keeps logs and set-aside dependencies within their bounds, and says when prune is due', async () => {
  const w = fixture({ products: [] });
  const notes = [];
  const project = await w.open({ onProgress: ({ type, text }) => type === 'note' && notes.push(text) });
  for (const task of ['T-1', 'live']) await project.prepare(task);
  const root = join(w.base, '.repoyoke');
  const logs = ['history/old/1/logs/agent.log', 'tasks/live/logs/agent.log'];
  const others = [1, 2, 3, 4, 5, 6].map((day) => `set-aside/2020010${day}/file`);
  writeFiles(root, Object.fromEntries([...logs, ...others, 'rescued/old/20200101T0/file'].map((path) => [path, ''])));
  for (const log of logs) truncateSync(join(root, log), 201 * 1024 * 1024);

  await project.remove('T-1');

  expect([...logs, ...others].filter((path) => !existsSync(join(root, path)))).toEqual([logs[0], others[0]]);
  expect(notes).toEqual([expect.stringContaining('prune" would drop 1 rescue')]);
});

test('a small ignored file from the time of set-up is rescued too, unless the checkout has the same', async () => {
  const setup = { install: 'echo typed meanwhile > src/.env; echo same > .env' };
  const { project, rescued } = await prepared({
    before: (w) => writeFiles(w.repo('app1'), { '.env': 'same\n' }),
    config: { repos: [{ name: 'app1', path: '../app1', setup }] },
  });
  const { warnings } = await project.remove('T-1');
  expect(Object.keys(rescued()).flatMap((path) => path.split('/files/app1/')[1] ?? [])).toEqual(['src/.env']);
  expect(warnings).toEqual([]);
});

test('a submodule that set-up initialised and nobody touched does not block', async () => {
  const setup = { install: ['git', ...INIT_SUBMODULES] };
  const { w, project, tree } = await prepared({
    before: addSubmodule,
    config: { repos: [{ name: 'app1', path: '../app1', setup }] },
  });
  expect(read(tree, 'lib/README.md')).toBe('# project\n');
  writeFiles(tree, { new: 'x' });

  await project.resume('T-1');

  expect(w.git('app1', 'diff', '--name-only', 'main~', 'main')).toBe('new');
  expectNothingLeft(w, ['app1', 'project']);
});

test('nor does one that a person initialised later, but an edit in it does', async () => {
  const { w, project, tree, git } = await prepared({ before: addSubmodule });
  git(...INIT_SUBMODULES);
  writeFiles(tree, { 'lib/README.md': 'mine' });
  expect((await failure(project.remove('T-1'))).message).toContain("submodule's folder");

  w.git(join(tree, 'lib'), 'restore', '.');

  expect((await project.remove('T-1')).state).toBe('done');
});

test('a commit that only a tag in a submodule holds blocks', async () => {
  const { w, project, tree, git } = await prepared({ before: addSubmodule });
  git(...INIT_SUBMODULES);
  const lib = join(tree, 'lib');
  w.git(lib, 'checkout', '--detach');
  w.commit(lib, { mine: 'x' });
  w.git(lib, 'tag', 'experiment');
  w.git(lib, 'checkout', 'HEAD~');

  expect((await failure(project.remove('T-1'))).message).toMatch(/commits.*submodule|submodule.*commits/is);
});

test('a commit that was reset away outlasts the worktree and a gc', async () => {
  const { w, project, tree, git } = await prepared();
  const stray = w.commit(tree, { new: 'x' });
  git('reset', '--hard', 'HEAD~');

  await project.remove('T-1');
  w.git('app1', 'gc', '--quiet', '--prune=now');

  expect(w.git('app1', 'show', `${stray}:new`)).toBe('x');
});

test("not even --force takes another worktree that lies inside the task's", async () => {
  const { w, project, tree } = await prepared();
  w.git('app1', 'worktree', 'add', '--quiet', join(tree, 'scratch/other'));

  expect((await failure(project.remove('T-1', { force: true }))).message).toContain('another worktree lies inside');
  expect(read(tree, 'scratch/other/src/a')).toBe('a\n');
});

test("git's entries for worktrees that are out of view survive, ours and the user's", async () => {
  const { w, project, tree, git } = await prepared();
  renameSync(tree, w.repo('unmounted-task'));
  w.git('app1', 'worktree', 'prune');
  renameSync(w.repo('unmounted-task'), tree);
  expect(git('branch', '--show-current')).toBe('exec/T-1');

  w.git('app1', 'worktree', 'add', '--quiet', w.repo('disk'));
  renameSync(w.repo('disk'), w.repo('unmounted'));
  await project.remove('T-1');
  await project.prune();
  renameSync(w.repo('unmounted'), w.repo('disk'));
  expect(w.git('disk', 'branch', '--show-current')).toBe('disk');
});

test('a folder deleted by hand keeps its branch, and prepare brings it back', async () => {
  const { w, project, tree } = await prepared();
  w.commit(tree, { new: 'x' });
  rmSync(join(w.base, 'T-1'), { recursive: true });

  expect((await failure(project.remove('T-1'))).message).toContain('has commits that main lacks');
  expect((await failure(project.check('T-1'))).hints).toContain('repoyoke prepare T-1');
  await project.prepare('T-1');
  await project.resume('T-1');

  expect(read(w.repo('app1', 'new'))).toBe('x');
  expectNothingLeft(w, ['app1', 'project']);
});

test('a worktree whose repo has moved is never deleted', async () => {
  const { w, project, tree, rescued } = await prepared();
  writeFiles(tree, { new: 'mine' });
  renameSync(w.repo('app1'), w.repo('moved'));

  expect((await failure(project.remove('T-1'))).message).toContain('its repository is no longer at');
  await project.remove('T-1', { force: true });
  expect(Object.values(rescued())).toContain('mine');
});

test('links are removed, never followed', async () => {
  const { w, project, tree } = await prepared();
  writeFiles(w.root, { 'users/keep': 'mine' });
  symlinkSync(w.repo('users'), join(tree, '.env'));
  rmSync(w.worktree('T-1', 'project'), { recursive: true });
  symlinkSync(w.repo('users'), w.worktree('T-1', 'project'));

  expect((await failure(project.remove('T-1'))).message).toContain('no longer the worktree that git registered');
  await project.remove('T-1', { force: true });

  expect(filesUnder(w.repo('users'))).toEqual({ keep: 'mine' });
});

test('a file beside the worktrees is reported and kept', async () => {
  const { w, project } = await prepared();
  writeFiles(w.base, { 'T-1/notes.md': 'mine' });

  expect((await project.remove('T-1')).warnings.join()).toContain('notes.md');
  expect(filesUnder(join(w.base, 'T-1'))).toEqual({ 'notes.md': 'mine' });
  expect((await project.prune()).stray_folders).toEqual([join(w.base, 'T-1')]);
});

test('a branch that the user squash-merged counts as delivered', async () => {
  const { w, project, tree } = await prepared();
  w.commit(tree, { one: '1' });
  w.commit(tree, { two: '2' });
  w.git('app1', 'merge', '--squash', 'exec/T-1');
  w.commit('app1', { other: 'x' });

  await project.remove('T-1');

  expectNothingLeft(w, ['app1', 'project']);
});

test('prune deletes merged orphans in every repo, and nothing else', async () => {
  const { w, project } = await prepared();
  for (const name of ['unmerged', 'squashed']) {
    w.git('app1', 'switch', '--quiet', '--create', `exec/${name}`, 'main');
    w.commit('app1', { [name]: 'x' });
  }
  w.git('app1', 'switch', '--quiet', 'main');
  w.commit('app1', { squashed: 'x' }, 'The same change');
  w.git('project', 'branch', 'exec/merged');
  w.git('app1', 'worktree', 'add', '--quiet', '-b', 'exec/of-another-project', w.repo('elsewhere'));
  const expected = {
    deleted: [
      { repo: 'app1', branch: 'exec/squashed' },
      { repo: 'project', branch: 'exec/merged' },
    ],
    unmerged: [{ repo: 'app1', branch: 'exec/unmerged' }],
  };

  expect(await project.prune({ dryRun: true })).toMatchObject(expected);
  expect(await project.prune()).toMatchObject(expected);

  const branches = (repo) => w.git(repo, 'branch', '--list', '--format=%(refname:short)', 'exec/*');
  expect(branches('app1')).toBe('exec/T-1\nexec/of-another-project\nexec/unmerged');
  expect(branches('project')).toBe('exec/T-1');
});

test('prune expires a rescue after 14 days and not before', async () => {
  const { w, project, tree, rescued } = await prepared();
  w.commit(tree, { new: 'x' });
  await project.remove('T-1', { force: true });
  const manifest = join(
    w.base,
    '.repoyoke/rescued',
    Object.keys(rescued()).find((path) => path.endsWith('rescue.json')),
  );
  const age = (days) =>
    writeFileSync(
      manifest,
      JSON.stringify({ ...JSON.parse(read(manifest)), created_at: new Date(Date.now() - days * 86_400_000) }),
    );

  age(13.9);
  expect((await project.prune({ rescued: true })).expired).toEqual([]);
  age(14.1);
  expect((await project.prune()).expired).toHaveLength(1);

  expect((await failure(project.restore('T-1'))).kind).toBe('usage');
  expectNothingLeft(w, ['app1', 'project']);
});

test('a restored task still has its findings', async () => {
  const w = fixture({ products: [] });
  const project = await w.open({ agent: 'echo x > a; git add a; git commit -qm mine' });
  await failure(project.run('T-1', { prompt: 'Commit', provider: 'command' }));
  await project.release('T-1', { resetWorktree: true });

  await project.restore('T-1');

  expect((await failure(project.resume('T-1'))).report.findings).toMatchObject([{ id: 'HEAD' }]);
});

test.each([
  ['cut short', (text) => text.slice(0, 40), /cannot be read/],
  ['from a later release', (text) => text.replace(/"version":\d+/, '"version":99'), /format 99, from a later repoyoke/],
])('a record that is %s is reported, and nothing is deleted because of it', async (_name, damage, message) => {
  const { w, project, tree } = await prepared();
  await project.prepare('T-2');
  const file = join(w.base, '.repoyoke/tasks/T-1/task.json');
  writeFileSync(file, damage(read(file)));

  for (const call of [
    () => project.remove('T-1', { force: true }),
    () => project.prepare('T-1', { resetWorktree: true }),
  ]) {
    expect((await failure(call())).message).toMatch(message);
  }
  expect(await project.prune()).toMatchObject({ deleted: [], stray_folders: [] });
  const listed = await w.json(['status']);
  expect(listed.tasks.map(({ task }) => task)).toEqual(['T-2']);
  expect(listed.stderr).toMatch(message);
  expect(read(tree, 'src/a')).toBe('a\n');
});

test('an edit to an ignored file that the checkout itself left is rescued', async () => {
  const { project, tree, rescued } = await prepared({
    before(w) {
      w.git('app1', 'config', 'filter.side.smudge', 'tee src/.env');
      w.commit('app1', { '.gitattributes': 'src/a filter=side\n' });
    },
  });
  writeFileSync(join(tree, 'src/.env'), 'mine');
  await project.remove('T-1');
  expect(Object.values(rescued())).toContain('mine');
});

test("nothing is committed when repoyoke's private index has gone", async () => {
  const { w, project } = await prepared();
  rmSync(join(w.base, '.repoyoke/tasks/T-1/indexes/app1'));
  expect((await failure(project.commit('T-1'))).exitCode).not.toBe(0);
  expect(w.git('app1', 'rev-parse', 'exec/T-1')).toBe(w.git('app1', 'rev-parse', 'main'));
});
