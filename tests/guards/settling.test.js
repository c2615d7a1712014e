import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, failure } from '../support/fixture.js';
import { act, AGENT, appears, idsOf, MANIFEST, outcome, pair, pause, read } from './support.js';

const open = async (project, task = 'T') => idsOf(await outcome(project.check(task)));

test('a manifest finding names the keys, and accepting it holds for that content only', async () => {
  const ws = pair();
  const edited = { scripts: { test: 'false', postinstall: 's3cret' }, dependencies: { 'left-pad': '1' } };
  const { project, report } = await act(ws, `echo '${JSON.stringify(edited)}' > ../app1/package.json`);
  expect(report.findings).toMatchObject([{ id: 'app1:package.json', guard: 'guard-protected-config' }]);
  expect(report.findings[0].message).toBe(
    'Changed (a package manifest): name removed, scripts.test changed, scripts.postinstall added, dependencies.left-pad added',
  );

  await project.accept('T', ['app1:package.json'], { reason: 'We need it' });
  expect(await open(project)).toEqual([]);
  writeFileSync(ws.worktree('T', 'app1', 'package.json'), '{}\n');
  expect(await open(project)).toEqual(['app1:package.json']);

  await project.accept('T', ['app1:package.json']);
  const { state, decisions } = await project.resume('T');
  expect(state).toBe('done');
  expect(decisions[0]).toMatchObject({ action: 'accept', reason: 'We need it', by: expect.stringContaining('Test') });
  expect(ws.git('app1', 'show', 'main:package.json')).toBe('{}');
});

test('an agent can neither accept nor revert', async () => {
  const ws = pair();
  await act(ws, 'echo {} > package.json');
  const inside = await ws.open({ env: { REPOYOKE_TASK: 'T' } });
  for (const settle of ['accept', 'revert'])
    expect((await failure(inside[settle]('T', ['package.json']))).kind).toBe('refused');
  expect(await open(await ws.open())).toEqual(['package.json']);
});

test('revert undoes tracked, ignored and force-added files, and shows no token', async () => {
  const install = 'echo registry=a > .npmrc; echo a > .envrc';
  const ws = pair({ files: { '.gitignore': '.npmrc\n.env*\n.claude\n' }, config: { setup: { install } } });
  const { project, report } = await act(
    ws,
    `echo {} > package.json; printf 'registry=b\\n//b/:_authToken=s3cret\\n' > .npmrc; rm .envrc
     mkdir .claude; echo {} > .claude/settings.json; echo a > .env; git add -f .env; echo kept > src/a.txt`,
  );
  expect(idsOf(report)).toEqual(['.claude/settings.json', '.env', '.envrc', '.npmrc', 'package.json']);
  expect(report.findings.find(({ id }) => id === '.npmrc').diff).toContain(
    '-registry=a\n+registry=b\n+//b/:_authToken=[redacted]',
  );

  await project.revert('T', idsOf(report));
  const file = (path) => ws.worktree('T', 'project', path);
  expect(['package.json', '.npmrc', '.envrc', '.env'].map(file).map(read)).toEqual([
    MANIFEST,
    'registry=a\n',
    'a\n',
    'a\n',
  ]);
  expect(existsSync(file('.claude/settings.json'))).toBe(false);
  expect(await project.check('T')).toMatchObject({ findings: [], changes: [{ path: 'src/a.txt' }] });
});

test.each([
  ['commits', 'git commit -qam one; git commit -q --allow-empty -m two'],
  ['another branch', 'git switch -qc other; git commit -qam one'],
  ['a detached HEAD', 'git switch -q --detach; git commit -qam one'],
  ['a paused rebase', 'git commit -qam one; git rebase -x false HEAD~ || true'],
  ['a bisect', 'git bisect start'],
])('revert of HEAD undoes %s and keeps the changes', async (_, script) => {
  const ws = pair();
  const { project } = await act(ws, `cd ../app1; echo b > src/a.txt; ${script}`);
  await project.revert('T', ['app1:HEAD']);
  expect((await project.resume('T', { message: 'Landed' })).state).toBe('done');
  expect(ws.git('app1', 'log', '--format=%s', 'main')).toBe('Landed\nStart');
  expect(ws.git('app1', 'show', 'main:src/a.txt')).toBe('b');
});

test('revert of HEAD leaves the integration branch alone, and the finding open until it is put right', async () => {
  const ws = pair();
  const start = ws.git('app1', 'rev-parse', 'main');
  const { project } = await act(
    ws,
    'cd ../app1; echo b > src/a.txt; git commit -qam one; git update-ref refs/heads/main HEAD',
  );
  const moved = ws.git('app1', 'rev-parse', 'main');

  await outcome(project.revert('T', ['app1:HEAD']));
  expect(ws.git('app1', 'rev-parse', 'exec/T', 'main')).toBe(`${start}\n${moved}`);
  expect(await open(project)).toEqual(['app1:HEAD']);
  ws.git('app1', 'update-ref', 'refs/heads/main', start);
  expect(await open(project)).toEqual([]);
});

test('revert restores the pointer and sets nested repos aside', async () => {
  const ws = pair();
  const { project, report } = await act(ws, 'cd ../app1; rm .git; git init -q; git init -q pkg; echo a > pkg/a.txt');
  await project.revert('T', idsOf(report));
  expect(ws.git(ws.worktree('T', 'app1'), 'branch', '--show-current')).toBe('exec/T');
  expect(await project.check('T')).toMatchObject({ findings: [], changes: [{ path: 'app1:pkg/a.txt' }] });
});

test('revert of shared settings only prints commands, which repair them', async () => {
  const ws = pair();
  writeFiles(ws.repo('app1'), { '.git/hooks/pre-push': '#!/bin/sh\n# mine\n' });
  ws.git('app1', 'config', 'include.path', 'extra');
  ws.git('app1', 'config', 'core.autocrlf', 'input');
  const git = ws.repo('app1', '.git');
  const { project } = await act(
    ws,
    `cd ${git}; git config -f extra core.pager s3cret; git config core.autocrlf true; echo a | tee hooks/pre-push > hooks/post-merge`,
  );

  const { stdout, stderr } = await ws.cli(['revert', 'T', 'app1:config', 'app1:hooks']);
  expect(stdout + stderr).not.toContain('s3cret');
  expect(await open(project)).toEqual(['app1:config', 'app1:hooks']);
  execFileSync('sh', ['-ec', (stdout + stderr).match(/^\s+(?:git|rm) .*/gm).join('\n')], { env: ws.env, cwd: ws.root });
  expect(await open(project)).toEqual([]);
  expect(read(`${git}/hooks/pre-push`)).toContain('# mine');
});

test('what a run did is found after repoyoke was killed, and after a further run', async () => {
  const ws = pair({ files: { '.gitignore': '.npmrc\n' } });
  const script = `echo a > .npmrc; cd ../app1; git commit -q --allow-empty -m a; ${pause(`${ws.root}/started`, `${ws.root}/go`)}`;
  const { child, done } = ws.start(['run', 'T', ...agentFlags(script)]);
  await appears(`${ws.root}/started`);
  child.kill('SIGKILL');
  writeFileSync(`${ws.root}/go`, '');
  await done;

  const project = await ws.open({ agent: 'true' });
  expect(idsOf(await outcome(project.resume('T', AGENT)))).toContain('app1:HEAD');
  await outcome(project.accept('T', ['app1:HEAD']));
  expect(await open(project)).toEqual(['.npmrc']);
});

test('a planted hook blocks later tasks too, until someone accepts it', async () => {
  const ws = pair();
  const hook = ws.repo('app1', '.git/hooks/pre-commit');
  const { project } = await act(
    ws,
    `mkdir "$(dirname ${hook})"; printf '#!/bin/sh\\ntouch ${ws.root}/ran' > ${hook}; chmod +x ${hook}`,
  );
  await project.remove('T', { force: true });

  const next = await ws.open({ agent: 'echo b >> ../app1/src/a.txt' });
  const { findings } = await outcome(next.run('U', AGENT));
  expect(findings).toMatchObject([{ id: 'app1:hooks', message: expect.stringContaining('a run of T') }]);
  expect(existsSync(`${ws.root}/ran`)).toBe(false);

  await next.accept('U', ['app1:hooks']);
  await next.resume('U');
  expect((await next.run('V', AGENT)).state).toBe('done');
});

test('the merged tree is guarded: an edit follows a rename onto a protected name', async () => {
  const draft = 'a=1\nb=2\nc=3\nd=4\n';
  const ws = pair({ files: { draft } });
  const { project } = await act(ws, 'echo e=5 >> ../app1/draft');
  ws.git('app1', 'mv', 'draft', '.npmrc');
  ws.git('app1', 'commit', '-qm', 'Rename');

  expect((await outcome(project.resume('T'))).findings).toMatchObject([{ id: 'app1:.npmrc', merged: true }]);
  expect(read(ws.repo('app1', '.npmrc'))).toBe(draft);
  await project.accept('T', ['app1:.npmrc']);
  expect((await project.resume('T')).state).toBe('done');
});

test('what set-up left ignored does not land when its ignore rule goes', async () => {
  const ws = pair({
    config: { setup: { install: 'echo s3cret > .env; mkdir node_modules; touch node_modules/a node_modules/b' } },
  });
  const { project, report } = await act(ws, 'echo "*.log" > .gitignore');
  expect(idsOf(report)).toEqual(['.env', 'node_modules']);
  expect((await failure(project.revert('T', ['.env', 'node_modules']))).message).toContain('.gitignore');
  writeFileSync(ws.worktree('T', 'project', '.gitignore'), '.env\nnode_modules\n');
  expect(await project.check('T')).toMatchObject({ findings: [], changes: [{ path: '.gitignore' }] });
});
