import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, EDIT_ALL } from '../support/fixture.js';
import { forge, HOST, NAMES, statuses, TOKEN } from './forge.js';

const all = (status) => NAMES.map((name) => `${name} ${status}`);

test('pr pushes the kept branches and opens linked pull requests, once', async () => {
  const hub = await forge();
  const agent = `${EDIT_ALL}; echo "Done in $PWD with $GH_ENTERPRISE_TOKEN"`;
  expect(await hub.json(['run', 'T-1', ...agentFlags(agent, '# Rename the field\n\nEverywhere.')])).toMatchObject({
    code: 0,
  });
  expect(NAMES.map((name) => hub.tip(name, 'exec/T-1'))).toEqual(['', '', '']);
  hub.git('app1', 'tag', '-a', '-m', 'Private', 'private');
  for (const key of ['push.followTags', 'push.autoSetupRemote']) hub.git('app1', 'config', key, 'true');

  const { code, stdout, stderr } = await hub.cli(['pr', 'T-1', '--draft', '--verbose']);
  expect(code, stderr).toBe(0);
  expect(stdout + stderr).not.toContain(TOKEN);
  expect(hub.pulls.map(({ repo }) => repo)).toEqual(NAMES);
  for (const pull of hub.pulls) {
    expect(stdout).toMatch(new RegExp(`^${pull.repo} +opened +${pull.html_url}$`, 'm'));
    expect(pull).toMatchObject({ title: 'T-1: Rename the field', draft: true, base: { ref: 'main' } });
    expect(pull.head.sha).toBe(hub.git(pull.repo, 'rev-parse', 'exec/T-1'));
    expect(hub.git(hub.remote(pull.repo), 'for-each-ref', '--format=%(refname)')).toBe(
      'refs/heads/exec/T-1\nrefs/heads/main',
    );
    expect(hub.git(pull.repo, 'config', '--list')).not.toContain('branch.exec/');
    expect(pull.body.match(/https:\S+\/pull\/\d+/g)).toEqual(
      hub.pulls.filter((other) => other !== pull).map(({ html_url }) => html_url),
    );
    expect(pull.body).toContain('3 files changed in 3 repos');
    expect(pull.body).toContain('Done in ');
    for (const local of [hub.root, TOKEN]) expect(pull.body).not.toContain(local);
  }

  hub.requests.length = 0;
  expect(statuses(await hub.json(['pr', 'T-1']))).toEqual(all('unchanged'));
  expect(hub.requests.map(({ call }) => call)).toEqual(NAMES.map((name) => `GET ${name}`));
});

test('a repeat after more work updates, keeps what people wrote, and skips unchanged repos', async () => {
  const hub = await forge({ integration: 'merge' });
  await hub.run('T-1', 'echo one > ../app1/one.txt', ['--no-merge']);
  expect(statuses(await hub.json(['pr'], { cwd: hub.worktree('T-1', 'app1') }))).toEqual(['app1 opened']);
  expect(hub.tip('project', 'exec/T-1')).toBe('');

  const [first] = hub.pulls;
  Object.assign(first, { title: 'A better title', body: `Above\n${first.body}\nBelow`.replaceAll('\n', '\r\n') });
  expect(statuses(await hub.json(['pr', 'T-1']))).toEqual(['app1 unchanged']);

  writeFiles(join(hub.base, 'T-1'), { 'app1/two.txt': 'two\n', 'app2/two.txt': 'two\n' });
  expect(await hub.json(['pr', 'T-1'])).toMatchObject({ code: 7 });
  await hub.json(['commit', 'T-1']);
  expect(statuses(await hub.json(['pr', 'T-1']))).toEqual(['app1 updated', 'app2 opened']);
  expect(hub.pulls).toHaveLength(2);
  expect(first).toMatchObject({ title: 'A better title', head: { sha: hub.git('app1', 'rev-parse', 'exec/T-1') } });
  expect(first.body).toMatch(/^Above\r\n[^]*app2\/pull\/1[^]*3 files changed[^]*\r\nBelow$/);
  expect(first.body).not.toContain('1 file changed');

  await hub.json(['pr', 'T-1', '--title', '--new; $(title)']);
  expect(hub.pulls.map(({ title }) => title)).toEqual(['--new; $(title)', '--new; $(title)']);
});

test('only what passed the checks is pushed, and the body tells of those checks', async () => {
  const hub = await forge();
  await hub.run('T-1', 'echo one > ../app1/one.txt', ['--no-merge']);
  const worktree = hub.worktree('T-1', 'app1');
  hub.commit(worktree, { 'package.json': '{}' });
  expect(await hub.json(['pr', 'T-1'])).toMatchObject({ code: 3 });
  expect([hub.requests, hub.tip('app1', 'exec/T-1')]).toEqual([[], '']);

  hub.git(worktree, 'reset', '--hard', 'HEAD^');
  expect(statuses(await hub.json(['pr', 'T-1']))).toEqual(['app1 opened']);
  expect(hub.pulls[0].body).toContain('checked and committed');
  expect(hub.pulls[0].body).not.toContain('package.json');
});

test('a commit added to a kept branch after the checks is not pushed', async () => {
  const hub = await forge();
  await hub.run('T-1', 'echo one > ../app1/one.txt');
  hub.git('app1', 'switch', '--quiet', 'exec/T-1');
  const checked = hub.git('app1', 'rev-parse', 'HEAD');
  hub.commit('app1', { 'package.json': '{}' });
  await hub.json(['pr', 'T-1']);
  expect(hub.tip('app1', 'exec/T-1')).toBe(checked);
});

test('a failure part-way says what was done, and a repeat finishes', async () => {
  const hub = await forge();
  await hub.run('T-1', EDIT_ALL);

  hub.faults.set('GET project', [404, { message: 'Not Found' }]);
  expect(await hub.json(['pr', 'T-1'])).toMatchObject({
    code: 5,
    error: { message: expect.stringMatching(/^project: .*404/) },
  });
  expect(hub.tip('app1', 'exec/T-1')).toBe('');
  hub.faults.clear();

  writeFiles(hub.remote('app2'), { 'hooks/pre-receive': '#!/bin/sh\ntest -e open || { echo Not today; exit 1; }' });
  const unpushed = await hub.json(['pr', 'T-1']);
  expect(unpushed).toMatchObject({ code: 5, error: { message: expect.stringMatching(/^app2: [^]*Not today/) } });
  expect(statuses(unpushed)).toEqual(['app1 pushed', 'app2 not pushed', 'project not pushed']);
  writeFiles(hub.remote('app2'), { open: '' });

  hub.faults.set('POST app2', [
    422,
    { message: 'Validation Failed', errors: [{ code: 'custom', message: 'No drafts here' }] },
  ]);
  const { code, stdout, stderr } = await hub.cli(['pr', 'T-1']);
  expect(code).toBe(5);
  expect(stdout).toMatch(/^app1 +opened +https:\S+\napp2 +pushed\nproject +pushed\n/);
  expect(stderr).toMatch(/app2: .*No drafts here[^]*repoyoke pr T-1/);
  hub.faults.clear();

  const finished = await hub.json(['pr', 'T-1']);
  expect(finished).toMatchObject({ code: 0, state: 'done', error: null });
  expect(statuses(finished)).toEqual(['app1 updated', 'app2 opened', 'project opened']);
  expect(hub.pulls[0].body).toContain(hub.pulls[2].html_url);
});

test('a remote branch with other commits is never overwritten', async () => {
  const hub = await forge();
  await hub.run('T-1', 'echo one > ../app1/one.txt');
  const theirs = hub.commit('app1', { 'theirs.txt': 'theirs\n' });
  hub.git('app1', 'push', '--quiet', 'origin', 'main:exec/T-1');
  hub.git('app1', 'config', 'remote.origin.push', '+refs/heads/*:refs/heads/*');

  expect(await hub.json(['pr', 'T-1'])).toMatchObject({ code: 7, error: { reason: 'diverged' } });
  expect([hub.tip('app1', 'exec/T-1'), hub.pulls]).toEqual([theirs, []]);
});

test('merged and closed pull requests are not opened again', async () => {
  const hub = await forge();
  await hub.run('T-1', EDIT_ALL);
  await hub.json(['pr', 'T-1']);
  hub.merge(hub.pulls[0], 'squash');
  hub.pulls[1].state = 'closed';

  const repeated = await hub.json(['pr', 'T-1']);
  expect(repeated).toMatchObject({ code: 7, error: { reason: 'closed' } });
  expect(statuses(repeated)).toEqual(['app1 merged', 'app2 closed', 'project unchanged']);
  expect([hub.pulls.length, hub.tip('app1', 'exec/T-1')]).toEqual([3, '']);
});

test.each([
  ['merge', 'prune', EDIT_ALL],
  ['squash', 'prune', EDIT_ALL],
  ['squash', 'prune', 'touch ../app1/only.txt'],
  ['merge', 'remove', EDIT_ALL],
  ['squash', 'remove', EDIT_ALL],
  ['squash', 'remove', 'touch ../app1/only.txt'],
])('after a %s on the forge and a fetch, %s cleans up (%#)', async (method, command, agent) => {
  const hub = await forge({ integration: command === 'prune' ? 'branch' : 'merge' });
  const cleanUp = () => hub.json(command === 'prune' ? ['prune'] : ['remove', 'T-1']);
  const branches = () => NAMES.filter((name) => hub.git(name, 'branch', '--list', 'exec/*'));
  await hub.run('T-1', agent, command === 'prune' ? [] : ['--no-merge']);
  await hub.json(['pr', 'T-1']);
  expect(await cleanUp()).toMatchObject({ code: command === 'prune' ? 0 : 7 });
  expect(branches()).toContain('app1');

  for (const pull of hub.pulls) hub.merge(pull, method);
  for (const name of NAMES) hub.git(name, 'fetch', '--quiet', '--prune');
  expect(await cleanUp()).toMatchObject({ code: 0 });
  expect([branches(), existsSync(join(hub.base, 'T-1'))]).toEqual([[], false]);
  expect(await hub.json(['evidence', 'T-1', '--verify'])).toMatchObject({ code: 0 });
});

test('a fork gets the branch, and unpushed commits of the user get a warning', async () => {
  const hub = await forge();
  hub.git(hub.root, 'init', '--quiet', '--bare', hub.remote('app1', 'me'));
  hub.git('app1', 'remote', 'add', 'mine', `https://${HOST}/me/app1.git`);
  hub.git('app1', 'config', 'remote.pushDefault', 'mine');
  hub.commit('app1', { 'local.txt': 'local\n' });
  await hub.run('T-1', 'touch ../app1/one.txt');

  expect((await hub.json(['pr', 'T-1'])).stderr).toContain('app1: the task starts 1 commit ahead of origin/main');
  expect(hub.pulls).toMatchObject([{ head: { label: 'me:exec/T-1', sha: hub.git('app1', 'rev-parse', 'exec/T-1') } }]);
  expect(hub.tip('app1', 'exec/T-1')).toBe('');
});

test('files in Git LFS are uploaded', async () => {
  const hub = await forge({ files: { app1: { '.gitattributes': '*.bin filter=lfs -text\n' } } });
  hub.git('app1', 'lfs', 'install');
  await hub.run('T-1', 'echo large > ../app1/data.bin');
  expect(statuses(await hub.json(['pr', 'T-1']))).toEqual(['app1 opened']);
  const [, id] = /sha256:(\w+)/.exec(hub.git(hub.remote('app1'), 'show', 'exec/T-1:data.bin'));
  expect(readdirSync(join(hub.remote('app1'), 'lfs/objects', id.slice(0, 2), id.slice(2, 4)))).toEqual([id]);
});

test('remotes are understood as people write them, and a bad one stops before any push', async () => {
  const hub = await forge({ config: { plugins: { evidence: false } } });
  await hub.run('T-1', 'touch ../app1/one.txt');
  hub.git('app1', 'config', 'remote.origin.pushurl', hub.remote('app1'));
  hub.git('app1', 'config', `url.git@${HOST}:.insteadOf`, 'short:');
  // ssh finds its config through the account's home, never through HOME.
  writeFiles(hub.root, { 'bin/ssh': `#!/bin/sh\ntest "$*" = '-G -- work' && echo 'hostname ${HOST}'` });
  const withRemote = (url) => {
    hub.git('app1', 'remote', 'set-url', 'origin', url);
    return hub.json(['pr', 'T-1'], { env: { PATH: `${hub.root}/bin:${hub.env.PATH}` } });
  };

  expect(await withRemote('../somewhere/app1')).toMatchObject({ code: 2, error: { reason: 'remote' } });
  expect(await withRemote('https://other.test/acme/app1')).toMatchObject({ code: 2, error: { reason: 'gh-login' } });
  expect([hub.requests, hub.tip('app1', 'exec/T-1')]).toEqual([[], '']);

  const urls = [`git@${HOST}:acme/app1.git`, `ssh://git@${HOST}:22/acme/app1`, `https://me:pass@${HOST}/acme/app1/`];
  for (const url of [...urls, 'short:acme/app1', 'git@work:acme/app1.git']) {
    expect(await withRemote(url), url).toMatchObject({ code: 0, pull_requests: [{ repo: 'app1', number: 1 }] });
  }

  hub.git('app1', 'remote', 'remove', 'origin');
  expect((await hub.json(['pr', 'T-1'])).error.message).toBe('app1: There is no remote named origin.');
});

test('a task that has landed has nothing to propose', async () => {
  const hub = await forge({ integration: 'merge' });
  await hub.run('T-1', EDIT_ALL);
  expect((await hub.json(['pr', 'T-1'])).code).toBe(2);
  expect(hub.requests).toEqual([]);
});

test('a missing gh and a bad token are named, and leave the task as it was', async () => {
  const hub = await forge();
  await hub.run('T-1', 'touch ../app1/one.txt', ['--no-merge']);
  const PATH = join(hub.root, 'only-git');
  mkdirSync(PATH);
  symlinkSync(execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim(), join(PATH, 'git'));

  expect(await hub.json(['pr', 'T-1'], { env: { PATH } })).toMatchObject({ code: 2, error: { reason: 'gh-missing' } });
  const refused = await hub.json(['pr', 'T-1'], { env: { GH_ENTERPRISE_TOKEN: 'an-expired-token' } });
  expect(refused).toMatchObject({ code: 5, error: { message: expect.stringContaining('Bad credentials') } });
  expect(hub.tip('app1', 'exec/T-1')).toBe('');
  expect(await hub.json(['pr', 'T-1'])).toMatchObject({ code: 0, state: 'ready', step: 'merge' });
  expect(hub.pulls[0].body).not.toContain('Bad credentials');
});
