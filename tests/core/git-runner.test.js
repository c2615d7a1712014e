import { createRequire } from 'node:module';
import { expect, test, vi } from 'vitest';
import { createGit } from '../../core/src/git/runner.ts';
import { readGitConfig, settingOf } from '../../core/src/git/settings.ts';
import { scrubEnvironment } from '../../core/src/process/environment.ts';
import { failure, fixture } from '../support/fixture.js';
import { gitWrapper } from '../support/git-wrapper.js';

function runner(env = () => ({})) {
  const w = fixture({ products: [] });
  return { w, git: createGit({ cwd: w.project, env: { ...w.env, ...env(w) }, debug() {} }) };
}

test('a failure that prints nothing is a failure', async () => {
  expect((await failure(runner().git.text(['config', 'no.such']))).message).toMatch(
    /^git config failed with exit code 1/,
  );
});

test('a git that is killed is a failure', async () => {
  const { git } = runner((w) => gitWrapper(w, 'echo half; kill -9 $$'));
  expect((await failure(git.text(['status']))).message).toMatch(/^git status was killed/);
});

test("a command that prints nothing sets off none of simple-git's timers", async () => {
  const { git } = runner();
  await git.text(['version']);
  const timers = vi.spyOn(globalThis, 'setTimeout');

  expect(await git.text(['status', '--porcelain'])).toBe('');

  expect(timers.mock.calls.filter(([, ms]) => ms === 50)).toEqual([]);
  timers.mockRestore();
  // The way around the timer leans on simple-git's internals.
  expect(createRequire(import.meta.url)('../../core/package.json').dependencies['simple-git']).toMatch(/^\d/);
});

test('empty input ends stdin, and bytes pass both ways unchanged', async () => {
  const { git } = runner();
  const bytes = Buffer.from([0xff, 0, 0xfe, 10]);

  expect(await git.text(['hash-object', '--stdin'], { input: '' })).toBe('e69de29bb2d1d6434b8b29ae775ad8c2e48c5391');
  expect(
    await git.bytes(['cat-file', 'blob', await git.text(['hash-object', '-w', '--stdin'], { input: bytes })]),
  ).toEqual(bytes);
});

test("the user's own variables reach git, and hooks are off", async () => {
  const { git } = runner(() => ({ GIT_AUTHOR_NAME: 'From Env', EDITOR: 'vi', GIT_SSH_COMMAND: 'ssh -v' }));

  expect(await git.text(['var', 'GIT_AUTHOR_IDENT'])).toMatch(/^From Env/);
  expect(await git.text(['config', 'core.hooksPath'])).toBe('/dev/null');
});

test("settings in the environment count as the user's, and the runner's own come after them", async () => {
  const given = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.hooksPath', GIT_CONFIG_VALUE_0: 'mine' };
  const { git } = runner(() => given);

  expect(await git.text(['config', 'core.hooksPath'])).toBe('/dev/null');
  expect((await readGitConfig(git)).filter(({ scope }) => scope === 'command')).toEqual([
    { scope: 'command', key: 'core.hookspath', value: 'mine' },
  ]);
});

test('every variable that git calls local to a repository is dropped, but for its settings', async () => {
  const names = (await runner().git.text(['rev-parse', '--local-env-vars'])).split('\n');
  expect(scrubEnvironment(Object.fromEntries([...names, 'GIT_AUTHOR_NAME'].map((name) => [name, 'x'])))).toEqual({
    GIT_AUTHOR_NAME: 'x',
    GIT_CONFIG_COUNT: 'x',
  });
});

test("a repo's config is asked for once, and again after a change to any file that it comes from", async () => {
  const w = fixture({ products: [] });
  const calls = [];
  const git = createGit({ cwd: w.project, env: w.env, debug: (text) => calls.push(text) });
  const pager = async () => settingOf(await readGitConfig(git), 'core.pager');

  expect([await pager(), await pager(), calls.length]).toEqual([undefined, undefined, 1]);
  for (const scope of ['--global', '--local']) {
    w.git('project', 'config', scope, 'core.pager', `pager${scope}`);
    expect(await pager()).toBe(`pager${scope}`);
  }
  w.git('project', 'config', 'include.path', 'more');
  await pager();
  w.git('project', 'config', '--file', '.git/more', 'core.pager', 'included');
  expect(await pager()).toBe('included');
});
