import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { expectNothingLeft, filesUnder, read, REPOS } from '../support/state.js';
import { loadWorkspace } from './archive.js';

// What the first release stored. Every later release opens it, and takes it to its end.

function stored(name) {
  const w = fixture();
  loadWorkspace(w.root, fileURLToPath(new URL(`format-1/${name}.jsonl`, import.meta.url)));
  return w;
}

async function expectResumeLandsAll(w) {
  const done = await w.json(['resume', 'T-1']);
  expect(done, done.error?.message).toMatchObject({ code: 0, state: 'done' });
  expect(done.agent_runs).toHaveLength(1);
  await expectLanded(w);
  return done;
}

async function expectLanded(w) {
  for (const repo of REPOS) {
    expect(w.git(repo, 'show', 'main:README.md'), repo).toBe(`# ${repo}\nwork`);
    expect(w.git(repo, 'show', 'main:new.txt'), repo).toBe('new');
    expect(w.git(repo, 'log', '--format=%s', 'main').match(/^Do the task$/gm), repo).toHaveLength(1);
    expect(w.git(repo, 'for-each-ref', 'refs/heads/exec'), repo).toBe('');
  }
  const verified = await w.json(['evidence', 'T-1', '--verify']);
  expect(verified, verified.error?.message).toMatchObject({ code: 0 });
}

test('a finished task shows its report, its changes and its evidence', async () => {
  const w = stored('finished');

  const report = await w.json(['status', 'T-1']);

  expect(report).toMatchObject({ state: 'done', validations: [{ repo: 'app1', passed: true }] });
  expect(report.changes).toHaveLength(6);
  expect((await w.cli(['diff', 'T-1'])).stdout).toContain('+++ b/app2/new.txt');
  await expectLanded(w);
  expectNothingLeft(w);
});

test('a committed task lands', async () => {
  const w = stored('committed');

  expect(await w.json(['status', 'T-1'])).toMatchObject({ state: 'ready', step: 'merge' });
  await expectResumeLandsAll(w);
  expectNothingLeft(w);
});

test('with no note of what its set-up made, all that is ignored in a task is kept', async () => {
  const w = stored('committed');
  const mine = ['.env', 'build/deploy.sh', 'src/dist/notes', 'node_modules/patched/index.js'];
  writeFiles(w.repo('app1'), { '.git/info/exclude': '.env\nbuild\ndist\nnode_modules\n' });
  writeFiles(w.worktree('T-1', 'app1'), Object.fromEntries(mine.map((path) => [path, path])));

  await expectResumeLandsAll(w);

  const kept = ['rescued', 'set-aside'].flatMap((name) => Object.values(filesUnder(join(w.base, '.repoyoke', name))));
  expect(kept).toEqual(expect.arrayContaining(mine));
});

test('a task that a file blocks stays blocked, and lands once the file is reverted', async () => {
  const w = stored('blocked-by-file');

  expect(await w.json(['resume', 'T-1'])).toMatchObject({ code: 3, findings: [{ id: 'app1:package.json' }] });
  expect(await w.json(['revert', 'T-1', 'app1:package.json'])).toMatchObject({ code: 0 });
  await expectResumeLandsAll(w);
  expect(w.git('app1', 'show', 'main:package.json')).toBe('{}');
});

test('a task that git state blocks stays blocked, and lands once that is reverted', async () => {
  const w = stored('blocked-by-git-state');

  expect(await w.json(['resume', 'T-1'])).toMatchObject({ code: 3, findings: [{ id: 'app1:HEAD' }] });
  expect(await w.json(['revert', 'T-1', 'app1:HEAD'])).toMatchObject({ code: 0 });
  await expectResumeLandsAll(w);
});

test('an accepted finding stays accepted', async () => {
  const w = stored('accepted');

  const { decisions } = await expectResumeLandsAll(w);

  expect(decisions).toMatchObject([{ finding: 'app1:package.json', action: 'accept', reason: 'agreed' }]);
  expect(w.git('app1', 'show', 'main:package.json')).toBe('{"name":"changed"}');
});

test('a discard is restored with its ignored files and its finding, and lands', async () => {
  const w = stored('discarded');

  expect(await w.json(['restore', 'T-1'])).toMatchObject({ code: 0, state: 'blocked' });
  expect(read(w.worktree('T-1', 'app1', '.env'))).toBe('by hand\n');
  expect(await w.json(['accept', 'T-1', 'app1:package.json'])).toMatchObject({ code: 0 });
  await expectResumeLandsAll(w);
});

test('a run that was killed while a commit hook had its work in a stash lands all of it', async () => {
  const w = stored('killed-in-hook');
  expect(existsSync(w.worktree('T-1', 'app1', 'new.txt'))).toBe(false);

  expect(await w.json(['status', 'T-1'])).toMatchObject({ state: 'failed' });
  await expectResumeLandsAll(w);
});

test('a landing that stopped part-way is finished', async () => {
  const w = stored('landed-in-part');
  const landed = w.git('app1', 'rev-parse', 'main');
  expect(w.git('app1', 'show', 'main:new.txt')).toBe('new');
  expect(w.git('app2', 'log', '--format=%s', 'main')).toBe('Start');

  await expectResumeLandsAll(w);

  expect(w.git('app1', 'rev-parse', 'main')).toBe(landed);
  expectNothingLeft(w);
});
