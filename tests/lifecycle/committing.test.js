import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { describe, expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';
import { expectNothingLeft, read } from '../support/state.js';

const REQUEST = { prompt: '\n# Rename the field\n\nIn detail.', provider: 'command' };
const hook = (script) => `#!/bin/sh\n${script}\n`;

describe("the repo's commit hooks", () => {
  test('see the change staged, and what they make of it is validated and lands', async () => {
    const w = fixture({ products: [], config: { validate: ['cat x >> "$HOME/validated"'] } });
    writeFiles(w.repo('project', '.git/hooks'), {
      'pre-commit': hook(
        'for file in $(git diff --cached --name-only); do echo formatted > "$file"; git add "$file"; done',
      ),
      'commit-msg': hook('printf "feat: %s\\n" "$(head -1 "$1")" > "$1"'),
    });

    await (await w.open({ agent: 'echo raw > x' })).run('T-1', REQUEST);

    expect(read(w.project, 'x')).toBe('formatted\n');
    expect(read(w.home, 'validated')).toBe('formatted\n');
    expect(w.git('project', 'log', '-1', '--format=%B')).toBe('feat: Rename the field\n\nRefs: T-1');
  });

  test('may lie in a folder that .git/hooks links to', async () => {
    const w = fixture({ products: [], files: { project: { 'scripts/pre-commit': hook('echo hook >> x') } } });
    rmSync(w.repo('project', '.git/hooks'), { recursive: true, force: true });
    symlinkSync('../scripts', w.repo('project', '.git/hooks'));

    await (await w.open({ agent: 'echo agent > x' })).run('T-1', REQUEST);

    expect(read(w.project, 'x')).toBe('agent\nhook\n');
    expectNothingLeft(w, ['project']);
  });

  test('are guarded like the agent', async () => {
    const w = fixture({ products: [] });
    writeFiles(w.repo('project', '.git/hooks'), { 'pre-commit': hook('echo {} > package.json; git add package.json') });

    const error = await failure((await w.open({ agent: 'echo x > x' })).run('T-1', REQUEST));

    expect(error.report.findings).toMatchObject([{ id: 'package.json' }]);
    expect(w.git('project', 'log', '--format=%s', 'exec/T-1')).toBe('Start');
  });

  test("come from the user's checkout, and resume hands a failure to the agent", async () => {
    const files = {
      project: { 'tools/hooks/pre-commit': hook('grep -q mended x || { echo "x is not mended"; exit 1; }') },
    };
    const w = fixture({ products: [], files });
    w.git('project', 'config', 'core.hooksPath', 'tools/hooks');
    const agent = 'echo "exit 0" > tools/hooks/pre-commit; if grep -q "x is not mended"; then echo mended; fi > x';
    const project = await w.open({ agent, plugins: ['guard-protected-config=false', 'guard-git-state=false'] });

    expect(await failure(project.run('T-1', REQUEST))).toMatchObject({
      exitCode: 5,
      message: expect.stringContaining('x is not mended'),
    });
    await project.resume('T-1');

    expect(read(w.project, 'x')).toBe('mended\n');
  });
});

test('every commit is signed when the repo asks for it, and a failure to sign keeps the work', async () => {
  const w = fixture({ products: ['app1'] });
  const signer =
    'cat > /dev/null; test -e "$HOME/key" || exit 2; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo "-----BEGIN PGP SIGNATURE-----"';
  writeFiles(w.home, { signer: hook(signer) });
  w.git('app1', 'config', 'commit.gpgSign', 'true');
  w.git('app1', 'config', 'gpg.program', join(w.home, 'signer'));
  const project = await w.open({ agent: 'echo x > ../app1/x' });

  expect((await failure(project.run('T-1', REQUEST))).message).toContain('failed to sign');
  writeFiles(w.home, { key: '' });
  w.commit('app1', { moved: 'x' });
  await project.resume('T-1');

  for (const commit of ['main', 'main^2']) expect(w.git('app1', 'cat-file', 'commit', commit)).toContain('gpgsig');
});

test("a stale lock on the worktree's index does not keep the work from landing", async () => {
  const w = fixture({ products: [] });

  await (await w.open({ agent: 'echo x > x; touch "$(git rev-parse --git-dir)/index.lock"' })).run('T-1', REQUEST);

  expect(read(w.project, 'x')).toBe('x\n');
  expectNothingLeft(w, ['project']);
});

test('secrets in the prompt, the output and errors stay out of records and commits', async () => {
  const w = fixture({ products: ['app1'] });
  const env = { DEPLOY_TOKEN: 'hunter2-hunter2' };
  const project = await w.open({
    env,
    agent: 'echo "$DEPLOY_TOKEN https://me:swordfish@example.invalid/x"; echo x > x',
  });

  const report = await project.run('T-1', { ...REQUEST, prompt: `Use hunter2-hunter2 in ${w.repo('app1')}` });

  const everything = [JSON.stringify(report), read(report.records.evidence), w.git('project', 'log', '--patch')].join();
  expect(everything).not.toMatch(/hunter2|swordfish/);
  expect(w.git('project', 'log', '--patch')).not.toContain(w.root);
});

describe('sync', () => {
  async function conflicted(agent) {
    const w = fixture({ products: ['app1'], files: { app1: { a: 'one\n', 'package.json': '{}\n' } } });
    const project = await w.open({ agent });
    await project.prepare('T-1');
    await project.agent('T-1', REQUEST);
    const moved = w.commit('app1', { a: 'user\n', 'package.json': '{ "name": "by the user" }\n' });
    w.commit('project', { other: 'x' });
    const error = await failure(project.sync('T-1'));
    expect(error).toMatchObject({
      exitCode: 6,
      report: { state: 'conflict', findings: [], repos: [{}, { base: moved }] },
    });
    expect(read(w.worktree('T-1', 'app1', 'a'))).toContain('<<<<<<<');
    expect(read(w.worktree('T-1', 'project', 'other'))).toBe('x');
    expect(read(w.repo('app1', 'a'))).toBe('user\n');
    return { w, project };
  }

  test('leaves conflicts to a person, and commit refuses their markers', async () => {
    const { w, project } = await conflicted('echo task > ../app1/a');

    expect(await failure(project.commit('T-1'))).toMatchObject({
      exitCode: 6,
      message: expect.stringContaining('app1:a'),
    });
    writeFiles(w.worktree('T-1', 'app1'), { a: 'both\n' });
    const { changes, agent_runs: runs } = await project.resume('T-1');

    expect([changes.map(({ path }) => path), runs.length]).toEqual([['app1:a'], 1]);
    expect(read(w.repo('app1', 'a'))).toBe('both\n');
    expectNothingLeft(w, ['app1', 'project']);
  });

  test('leaves conflicts to the agent through resume', async () => {
    const { w, project } = await conflicted(
      'if grep -q "conflict.*app1:a" -i; then echo both; else echo task; fi > ../app1/a',
    );

    await project.resume('T-1');

    expect(read(w.repo('app1', 'a'))).toBe('both\n');
    expect(w.git('app1', 'log', '-1', '--format=%s')).toBe("Merge branch 'exec/T-1' into main");
  });

  test('can be aborted with git, which moves the base back', async () => {
    const { w, project } = await conflicted('echo task > ../app1/a');

    w.git(w.worktree('T-1', 'app1'), 'merge', '--abort');

    expect((await project.check('T-1')).changes.map(({ path }) => path)).toEqual(['app1:a']);
  });

  test('replaces what set-up made of a file, and never an ignored file of the task', async () => {
    const w = fixture({
      products: [],
      files: { project: { '.gitignore': '.env\n' } },
      config: { setup: { install: 'echo setup >> README.md' } },
    });
    const project = await w.open();
    await project.prepare('T-1');
    writeFiles(w.worktree('T-1', 'project'), { '.env': 'mine' });
    w.commit('project', { 'README.md': 'new\n' });
    await project.sync('T-1');
    expect(read(w.worktree('T-1', 'project', 'README.md'))).toBe('new\n');

    w.commit('project', { '.env': 'theirs' });
    expect((await failure(project.sync('T-1'))).message).toContain('in the way: .env');
    expect(read(w.worktree('T-1', 'project', '.env'))).toBe('mine');
  });
});
