import { appendFileSync, existsSync } from 'node:fs';
import fc from 'fast-check';
import { isRepoyokeError } from 'repoyoke';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { filesUnder } from '../support/state.js';

const REPOS = ['app1', 'project'];
const FILES = { '.gitignore': '*.local\n', shared: 'start\n' };
const place = fc.record({ repo: fc.constantFrom(...REPOS), file: fc.constantFrom('shared', 'new', 'notes.local') });
const action = fc.oneof(
  {
    weight: 2,
    arbitrary: fc.tuple(fc.constantFrom('run', 'runNoMerge', 'runAfresh', 'agent', 'editTask', 'commitInTask'), place),
  },
  { weight: 1, arbitrary: fc.tuple(fc.constantFrom('editCheckout', 'commitInCheckout'), place) },
  {
    weight: 3,
    arbitrary: fc.tuple(
      fc.constantFrom(
        'prepare',
        'commit',
        'sync',
        'merge',
        'resume',
        'remove',
        'discard',
        'release',
        'reset',
        'restore',
        'prune',
        'gc',
      ),
    ),
  },
);

/** Each write appends a line of its own, so that no later write replaces an earlier one. */
async function play(actions) {
  const w = fixture({ products: ['app1'], files: { app1: FILES, project: FILES } });
  const project = await w.open({
    agent:
      'read -r line path; case $line in written-*) echo "$line" >> "$path"; echo "$line" >> "$HOME/written";; esac',
  });
  appendFileSync(`${w.home}/written`, '');
  let count = 0;
  const request = ({ repo, file }) => ({
    provider: 'command',
    message: 'Work',
    prompt: `written-${count++}- ../${repo}/${file}`,
  });
  const edit = (folder, { file }, thenCommit) => {
    if (!existsSync(folder)) return;
    for (const path of [`${folder}/${file}`, `${w.home}/written`]) appendFileSync(path, `written-${count}-\n`);
    count++;
    if (thenCommit && !file.endsWith('.local'))
      for (const args of [
        ['add', '--all'],
        ['commit', '-m', 'By hand'],
      ])
        w.git(folder, ...args);
  };
  const perform = {
    run: (at) => project.run('T', request(at)),
    runNoMerge: (at) => project.run('T', { ...request(at), merge: false }),
    runAfresh: (at) => project.run('T', { ...request(at), merge: false, resetWorktree: true }),
    agent: (at) => project.agent('T', request(at)),
    editTask: (at) => edit(w.worktree('T', at.repo), at),
    commitInTask: (at) => edit(w.worktree('T', at.repo), at, true),
    editCheckout: (at) => edit(w.repo(at.repo), at),
    commitInCheckout: (at) => edit(w.repo(at.repo), at, true),
    discard: () => project.remove('T', { force: true }),
    reset: () => project.release('T', { resetWorktree: true }),
    prune: () => project.prune(),
    gc: () => REPOS.map((repo) => w.git(repo, '-c', 'gc.reflogExpireUnreachable=now', 'gc', '--quiet', '--prune=now')),
  };

  for (const [name, at] of [['prepare'], ...actions]) {
    try {
      await (perform[name] ? perform[name](at) : project[name]('T'));
    } catch (error) {
      if (!isRepoyokeError(error) || error.kind === 'unexpected') throw error;
    }
  }

  // Prompts hold the lines too, so records, logs and the trash do not count as a place where one is kept.
  const counts = ([path]) =>
    !/(^|\/)\.git\/|^home\/|\.repoyoke\/(?!rescued\/[^/]+\/[^/]+\/(files|worktrees)\/)/.test(path);
  const onDisk = ['app1', 'project', 'project.worktrees'].flatMap((top) =>
    top === 'project.worktrees' ? keptUnderBase(w) : Object.entries(filesUnder(w.repo(top))),
  );
  const inGit = REPOS.map((repo) => w.git(repo, 'log', '--all', '--patch', '-m', '--format=', '--', 'shared', 'new'));
  const kept = [...onDisk.filter(counts).map(([, text]) => text), ...inGit].join('\n');
  const written = filesUnder(w.home).written.split('\n').filter(Boolean);
  expect(written.filter((line) => !kept.includes(line))).toEqual([]);
}

function keptUnderBase(w) {
  return ['T', '.repoyoke/rescued'].flatMap((folder) =>
    Object.entries(filesUnder(`${w.base}/${folder}`)).map(([path, text]) => [`${folder}/${path}`, text]),
  );
}

test('no sequence of commands loses a line that the agent or the user wrote', async () => {
  const property = fc.asyncProperty(fc.array(action, { minLength: 14, maxLength: 18 }), play);
  await fc.assert(property, { seed: 20_270_102, numRuns: Number(process.env.RUNS ?? 6), endOnFailure: true });
}, 3_600_000);
