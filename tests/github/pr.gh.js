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
  expect(await hub.json(['run', 'T-1', ...agentFlags(EDIT_ALL, '# Rename the field\n\nEverywhere.')])).toMatchObject({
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
    expect(pull.body).toContain('1 file changed.\n\n```text\nadded  T-1.txt  +1 −0\n```');
  }

  hub.requests.length = 0;
  expect(statuses(await hub.json(['pr', 'T-1']))).toEqual(all('unchanged'));
  expect(hub.requests).toEqual(NAMES.flatMap((name) => [`GET ${name}`, `GET ${name}/pulls`]));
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
  expect(first.body).toMatch(/^Above\r\n[^]*app2\/pull\/1[^]*2 files changed[^]*\r\nBelow$/);
  expect(first.body).not.toContain('1 file changed');

  await hub.json(['pr', 'T-1', '--title', '--new; $(title)']);
  expect(hub.pulls.map(({ title }) => title)).toEqual(['--new; $(title)', '--new; $(title)']);
});

test('only what passed the checks is pushed, and the body tells of those checks', async () => {
  const hub = await forge();
  await hub.run('T-1', 'echo one > ../app1/one.txt; echo "Done in $PWD with $GH_ENTERPRISE_TOKEN"', ['--no-merge']);
  const worktree = hub.worktree('T-1', 'app1');
  hub.commit(worktree, { 'package.json': '{}' });
  expect(await hub.json(['pr', 'T-1'])).toMatchObject({ code: 3 });
  expect([hub.requests, hub.tip('app1', 'exec/T-1')]).toEqual([[], '']);

  hub.git(worktree, 'reset', '--hard', 'HEAD^');
  expect(statuses(await hub.json(['pr', 'T-1']))).toEqual(['app1 opened']);
  expect(hub.pulls[0].body).toMatch(/one.txt[^]*Done in /);
  for (const absent of ['package.json', hub.root, TOKEN]) expect(hub.pulls[0].body).not.toContain(absent);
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

  hub.faults.set('POST app2/pulls', [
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
  hub.git(hub.remote('app1'), 'branch', '-D', 'exec/T-1');
  hub.pulls[1].state = 'closed';

  const repeated = await hub.json(['pr', 'T-1']);
  expect(repeated).toMatchObject({ code: 7, error: { reason: 'closed' } });
  expect(statuses(repeated)).toEqual(['app1 merged', 'app2 closed', 'project unchanged']);
  expect([hub.pulls.length, hub.tip('app1', 'exec/T-1')]).toEqual([3, '']);
});

test.each([
  ['merge', 'prune', EDIT_ALL],
  ['squash', 'prune', 'touch ../app1/only.txt'],
  ['squash', 'remove', EDIT_ALL],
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

test("the user's own commits are pushed only when asked", async () => {
  const hub = await forge({ integration: 'merge' });
  hub.commit('app2', { 'local.txt': 'local\n' });
  // The remote has this one, though no fetch has said so.
  hub.commit('app1', { 'shared.txt': 'shared\n' });
  hub.git('app1', 'push', '--quiet', hub.remote('app1'), 'main');
  await hub.run('T-1', 'touch ../app1/one.txt ../app2/one.txt', ['--no-merge']);

  expect(await hub.json(['pr', 'T-1'])).toMatchObject({
    code: 7,
    error: { reason: 'unpushed', message: expect.stringMatching(/^app2: .* 1 commit of yours/) },
  });
  expect(NAMES.map((name) => hub.tip(name, 'exec/T-1'))).toEqual(['', '', '']);
  expect(statuses(await hub.json(['pr', 'T-1', '--include-unpushed']))).toEqual(['app1 opened', 'app2 opened']);
});

test('a public repo is told nothing of a private one', async () => {
  const validate = ['true INTERNAL'];
  const repos = ['app1', 'app2'].map((name) => ({ name, path: `../${name}`, integration: 'branch', validate }));
  const hub = await forge({ config: { repos } });
  hub.api.settings.app2.isPublic = hub.api.settings.project.isPublic = true;
  hub.api.issues['app1 3'] = { title: 'SECRET plan', body: 'More' };
  hub.api.issues['app1 4'] = { title: 'A change', pull_request: {} };
  const agent = agentFlags('touch ../app1/SECRET.txt ../app2/open.txt open.txt; echo SECRET').slice(0, -2);
  const run = (issue) => hub.json(['run', 'T-1', '--issue', issue, ...agent]);
  const url = `https://${HOST}/acme/app1/issues/`;
  for (const bad of ['3', 'soon', `${url}4`])
    expect(await run(bad)).toMatchObject({ code: 2, error: { reason: 'issue' } });
  expect(await run(`${url}3`)).toMatchObject({ code: 0 });

  expect(await hub.json(['pr', 'T-1'])).toMatchObject({ code: 7, error: { reason: 'private' } });
  expect(NAMES.map((name) => hub.tip(name, 'exec/T-1'))).toEqual(['', '', '']);
  await hub.json(['pr', 'T-1', '--include-records']);
  const [closed, open, project] = hub.pulls;
  expect(closed.body).toMatch(/issues\/3[^]*app2\/pull\/1[^]*SECRET.txt[^]*INTERNAL/);
  expect(closed.body).not.toContain('open.txt');
  expect(open.body).toContain(project.html_url);
  const sent = [open.title, open.body, project.body, hub.git('app2', 'log', '--format=%B', 'exec/T-1')];
  expect(sent.join()).not.toMatch(/SECRET|INTERNAL|app1/);
});

test.each([
  ['a fork as the push remote', 'me/app1', [['remote.mine.url', 'me/app1'], ['remote.pushDefault']]],
  ['a fork in the same organisation', 'acme/fork', [['remote.mine.url', 'acme/fork'], ['remote.pushDefault']]],
  ['a fork as the pushurl', 'me/app1', [['remote.origin.pushurl', 'me/app1']]],
  ['a mirror as the second URL', 'acme/app1', [['remote.origin.url', 'me/app1']]],
])('with %s, the pull request comes from %s', async (_, from, settings) => {
  const hub = await forge();
  for (const bare of [hub.remote('app1', 'me'), hub.remote('fork')])
    hub.git(hub.root, 'init', '--quiet', '--bare', bare);
  for (const [key, repo] of settings)
    hub.git('app1', 'config', '--add', key, repo ? `https://${HOST}/${repo}.git` : 'mine');
  await hub.run('T-1', 'touch ../app1/one.txt');

  expect(statuses(await hub.json(['pr', 'T-1']))).toEqual(['app1 opened']);
  const sha = hub.git('app1', 'rev-parse', 'exec/T-1');
  expect(hub.pulls).toMatchObject([{ repo: 'app1', head: { sha, repo: { full_name: from } } }]);
  expect(hub.tip('app1', 'exec/T-1')).toBe(from === 'acme/app1' ? sha : '');
});

test('a renamed repo is found, also when that happens meanwhile, and a rate limit is named', async () => {
  const hub = await forge();
  await hub.run('T-1', 'touch ../app1/one.txt ../app2/one.txt');
  symlinkSync(hub.remote('app1'), hub.remote('old'));
  hub.git('app1', 'remote', 'set-url', 'origin', `https://${HOST}/acme/old.git`);
  hub.api.settings.app1.renamedFrom = 'old';

  hub.faults.set('POST app2/pulls', [
    403,
    { message: 'You have exceeded a secondary rate limit' },
    { 'retry-after': '90' },
  ]);
  const { error } = await hub.json(['pr', 'T-1']);
  expect(error).toMatchObject({
    reason: 'rate-limit',
    hints: [expect.stringMatching(/^Try again in/), 'repoyoke pr T-1'],
  });

  hub.faults.set('POST app2/pulls', [307, {}, { location: `https://${HOST}/api/v3/repositories/1/pulls` }]);
  expect(statuses(await hub.json(['pr', 'T-1']))).toEqual(['app1 updated', 'app2 opened']);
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
