import { existsSync, readdirSync, symlinkSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, EDIT_ALL, fixture } from '../support/fixture.js';
import { expectNothingLeft, read, REPOS, tips } from '../support/state.js';

test('a run lands in all three repos, products first, and leaves nothing', async () => {
  const repos = [
    { name: 'app1', path: '../app1', integration_branch: 'develop' },
    { name: 'app2', path: '../app2' },
  ];
  const w = fixture({ config: { repos } });
  w.git('app1', 'branch', 'develop');
  const [app1Main] = tips(w);

  const result = await w.run('T-1', EDIT_ALL);

  expect(result).toMatchObject({ version: 1, ok: true, code: 0, task: 'T-1', state: 'done', step: null, findings: [] });
  expect(result.changes.map(({ path }) => path)).toEqual(['T-1.txt', 'app1:T-1.txt', 'app2:T-1.txt']);
  expect(result.stderr.match(/(?<=merge +)\w+/g)).toEqual(REPOS);
  expect(w.git('app1', 'show', 'develop:T-1.txt')).toBe('T-1');
  expect(w.git('app1', 'rev-parse', 'main')).toBe(app1Main);
  expect(read(w.repo('app2', 'T-1.txt'))).toBe('T-1\n');
  expect(w.git('app2', 'log', '--format=%s')).toBe('Do the task\nStart');
  expect(w.git('project', 'log', '--format=%s')).toBe('Record the result of T-1\nDo the task\nPlan T-1\nStart');
  expect(w.git('project', 'log', '-3', '--format=%(trailers:separator=)')).toBe('Refs: T-1\nRefs: T-1\nRefs: T-1');
  const committed = read(w.repo('project', '.repoyoke/tasks/T-1/result.md'));
  expect(committed).toContain(w.git('app1', 'rev-parse', 'develop').slice(0, 7));
  expect(committed).not.toContain(w.root);
  expectNothingLeft(w);
});

test("the agent gets its cwd, the task's variables and a section on the repos", async () => {
  const w = fixture({ products: ['api', 'web-app'] });
  const env = { SPECDOJO_REPO_OLD: '/old', GIT_DIR: w.repo('api', '.git'), GIT_INDEX_FILE: '/nowhere', EDITOR: 'vi' };
  const script = 'pwd -P > "$HOME/cwd"; env > "$HOME/env"; cat > "$HOME/prompt"; echo x > ../api/a.ts';

  expect((await w.run('T-1', script, ['--target', 'api:./a.ts'], { env })).code).toBe(0);

  expect(read(w.home, 'cwd')).toBe(`${w.worktree('T-1', 'project')}\n`);
  const seen = read(w.home, 'env').split('\n');
  expect(seen.filter((line) => /^(SPECDOJO|GIT_DIR|GIT_INDEX|REPOYOKE_TASK)/.test(line)).sort()).toEqual([
    'REPOYOKE_TASK=T-1',
    `SPECDOJO_REPO_API=${w.worktree('T-1', 'api')}`,
    'SPECDOJO_REPO_NAMES=api,web-app',
    `SPECDOJO_REPO_PROJECT=${w.worktree('T-1', 'project')}`,
    `SPECDOJO_REPO_WEB_APP=${w.worktree('T-1', 'web-app')}`,
  ]);
  const prompt = read(w.home, 'prompt');
  expect(prompt).toMatch(/^Do the task\n\n## Repositories/);
  for (const part of [
    w.worktree('T-1', 'web-app'),
    '`<repo>:<path>`',
    '- api:a.ts',
    'Do not commit',
    'final message',
  ]) {
    expect(prompt).toContain(part);
  }
});

test('a project without repos gets the flat layout and nothing extra', async () => {
  const w = fixture({ products: [], config: false });

  const result = await w.run('T-1', 'pwd -P > seen; env | grep SPECDOJO >> seen || true; cat >> seen');

  expect(result.changes.map(({ path }) => path)).toEqual(['seen']);
  expect(read(w.project, 'seen')).toBe(`${join(w.base, 'T-1')}\nDo the task`);
  expect(w.git('project', 'ls-files')).toBe('README.md\nseen');
  expect(w.git('project', 'log', '--format=%s')).toBe('Do the task\nStart');
  expectNothingLeft(w, ['project']);
});

test('a protected file or a commit in a product blocks, and nothing lands', async () => {
  const w = fixture({ files: { app2: { 'package.json': '{}\n' } } });
  const before = tips(w);

  const edited = await w.run('T-1', `${EDIT_ALL}; echo '{"scripts":{"x":"y"}}' > ../app2/package.json`);
  const committed = await w.run('T-2', 'cd ../app1; echo x > a; git add a; git commit -qm mine');

  expect(edited).toMatchObject({ code: 3, state: 'blocked', step: 'check', findings: [{ id: 'app2:package.json' }] });
  expect(edited.error.hints).toContain('repoyoke accept T-1 app2:package.json');
  expect(read(edited.records.result)).toMatch(/# repo: app2[^]*\+\{"scripts"/);
  expect(committed).toMatchObject({ code: 3, findings: [{ id: 'app1:HEAD' }] });
  expect((await w.json(['commit', 'T-1'])).code).toBe(3);
  expect((await w.json(['commit', 'T-2'])).code).toBe(3);
  expect(tips(w)).toEqual(before);
  expect(readdirSync(join(w.base, 'T-1')).sort()).toEqual(REPOS);

  const unguarded = await w.json(['resume', 'T-1', '--plugin', 'guard-protected-config=false']);
  expect(unguarded).toMatchObject({ code: 0, guards: { on: ['guard-git-state', 'guard-secrets', 'guard-tests'] } });
  expect(read(unguarded.records.result)).toContain('guard-protected-config');
});

test('the steps work one by one, in both spellings, with the task taken from the cwd', async () => {
  const w = fixture();
  const cwd = w.worktree('T-1', 'app2');
  const step = async (args, settings) => {
    const { code, state, step: next } = await w.json(args, settings);
    return `${code} ${state} ${next}`;
  };

  expect(await step(['exec', 'worktree', 'prepare', '--task', 'T-1', '--repos', 'app2'])).toBe('0 ready agent');
  expect(await step(['prepare', 'T-1'])).toBe('0 ready agent');
  expect(existsSync(w.worktree('T-1', 'app1'))).toBe(false);
  expect(await step(['add', 'T-1', 'app1'])).toBe('0 ready agent');
  expect(await step(['agent', ...agentFlags(`${EDIT_ALL}; test $SPECDOJO_REPO_NAMES = app1,app2`)], { cwd })).toBe(
    '0 ready check',
  );
  expect(await step(['check'], { cwd })).toBe('0 ready commit');
  expect(await step(['merge'], { cwd })).toBe('7 ready commit');
  expect(await step(['commit', '-m', 'Mine'], { cwd })).toBe('0 ready merge');
  expect(await step(['exec', 'worktree', 'merge', 'T-1'])).toBe('0 ready remove');
  expect(await step(['remove', 'T-1'], { cwd })).toBe('0 done null');
  expect(await step(['resume', 'T-1'])).toBe('0 done null');
  expect(w.git('app1', 'log', '-1', '--format=%B')).toBe('Mine\n\nRefs: T-1');

  expect(await step(['exec', 'run', '--worktree', 'T-1', ...agentFlags(EDIT_ALL)])).toBe('0 done null');
  expect(read(w.repo('app1', 'T-1.txt'))).toBe('T-1\nT-1\n');
  expectNothingLeft(w);
});

test('run refuses a task that holds work; release and --reset-worktree start afresh in every repo', async () => {
  const w = fixture();
  const first = 'echo first > ../app1/first; echo first > ../app2/first';
  expect(await w.run('T-1', first, ['--no-merge'])).toMatchObject({ code: 0, state: 'ready', step: 'merge' });

  const refused = await w.run('T-1', EDIT_ALL);
  expect(refused.code).toBe(7);
  expect(refused.error.hints.join()).toMatch(/resume T-1.*--reset-worktree/);

  expect((await w.json(['exec', 'release', 'T-1'])).state).toBe('released');
  expect((await w.json(['resume', 'T-1'])).code).toBe(7);
  expect((await w.run('T-1', `test ! -e ../app2/first; ${first}`, ['--no-merge'])).code).toBe(0);
  expect((await w.run('T-1', `test ! -e ../app1/first; ${first}; exit 1`, ['--reset-worktree'])).code).toBe(4);
  expect((await w.json(['release', 'T-1', '--reset-worktree'])).code).toBe(0);
  for (const repo of REPOS) expect(w.git(repo, 'branch', '--list', 'exec/*')).toBe('');
  expect(existsSync(join(w.base, 'T-1'))).toBe(false);
});

test('an agent that changes nothing lands nothing, and its task can be run again', async () => {
  const w = fixture();
  const before = tips(w);

  expect(await w.run('T-1', 'true')).toMatchObject({ code: 4, state: 'failed', error: { reason: 'no-changes' } });
  expect(tips(w)).toEqual(before);
  expect((await w.run('T-1', 'echo x > ../app2/x')).code).toBe(0);
  expect(tips(w)[0]).toBe(before[0]);
  expectNothingLeft(w);
});

test('set-up gets the variables, a failure shows its output, and what it changed is never committed', async () => {
  const install =
    'echo "$REPOYOKE_TASK" > generated; echo more >> README.md; test -e "$HOME/ok" || { echo no registry; exit 9; }';
  const w = fixture({
    config: {
      repos: [
        { name: 'app1', path: '../app1', setup: { install } },
        { name: 'app2', path: '../app2' },
      ],
    },
  });

  const failed = await w.run('T-1', `test "$(cat ../app1/generated)" = T-1; ${EDIT_ALL}`);
  expect(failed).toMatchObject({ code: 5, step: 'prepare' });
  expect(failed.error.message).toMatch(/^Set-up failed in app1 with exit code 9: echo[^]*no registry$/);

  writeFiles(w.home, { ok: '' });
  writeFiles(w.worktree('T-1', 'app1'), { 'my-fix': 'by hand' });
  const resumed = await w.json(['resume', 'T-1']);
  expect(resumed).toMatchObject({ code: 0, setup_changes: ['app1:README.md', 'app1:generated'] });
  expect(w.git('app1', 'diff', '--name-only', 'main~', 'main')).toBe('T-1.txt\nmy-fix');
  expectNothingLeft(w);
});

test('a base behind a link, with spaces and Japanese in it, is used by its real path', async () => {
  const w = fixture({ config: { worktree_base: '../link/' } });
  const real = join(w.root, 'work trees [1] 日本語');
  mkdirSync(real);
  symlinkSync(real, join(w.root, 'link'));

  const result = await w.run('課題-1', EDIT_ALL);

  expect(result.code).toBe(0);
  expect(result.repos[0].path).toBe(join(real, '課題-1/project'));
  expect(read(w.repo('app1', '課題-1.txt'))).toBe('課題-1\n');
});

test('live tasks have ten ports each, which they give back', async () => {
  const w = fixture({ products: [] });
  const project = await w.open({ agent: 'echo $REPOYOKE_PORT > port' });

  const ports = await Promise.all(['a', 'b', 'c', 'd'].map(async (id) => (await project.prepare(id)).port));
  await project.run('a', { prompt: 'Note the port', provider: 'command' });

  expect(new Set(ports.map((port) => port / 10)).size).toBe(4);
  expect(ports.every((port) => port % 10 === 0)).toBe(true);
  expect(read(w.project, 'port')).toBe(`${ports[0]}\n`);
  expect(readdirSync(join(w.base, '.repoyoke/ports'))).toHaveLength(3);
});

test('the agent and validations can open their streams by name', async () => {
  const w = fixture({ products: [], config: { validate: ['echo out > /dev/stdout && echo err > /dev/stderr'] } });
  const { code, validations } = await w.run('T-1', 'cat /dev/stdin > prompt.txt');
  expect([code, validations[0].output.split('\n').sort()]).toEqual([0, ['err', 'out']]);
  expect(w.git('project', 'show', 'main:prompt.txt')).toContain('Do the task');
});
