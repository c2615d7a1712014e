import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { isRepoyokeError } from 'repoyoke';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, fixture } from '../support/fixture.js';
import { gitWrapper } from '../support/git-wrapper.js';
import { filesUnder, read } from '../support/state.js';

const SEED = Number(process.env.SEED ?? 20_270_102);
const STEPS = Number(process.env.STEPS ?? 60);

const REPOS = ['app1', 'project'];
const FILES = { '.gitignore': '*.local\nbuild/\n', shared: 'start\n', other: 'start\n' };
const TRACKED = ['shared', 'other'];

/** It appends the line that the prompt gives it, so that no write replaces an earlier one. */
const AGENT = `read -r line path; case $line in written-*) mkdir -p "$(dirname "$path")"
  echo "$line" >> "$path"; echo "$line" >> "$HOME/written";; esac`;
/** It notes what it passed, and then ruins the folder that it ran in. */
const validation = (repo) =>
  `! grep -q bad ${TRACKED.join(' ')} && echo ${repo} $(cat ${TRACKED.join(' ')}) >> "$HOME/validated"
  passed=$?; echo ruined > shared; exit $passed`;
const HOOK = '#!/bin/sh\ngit stash --quiet --all && git stash pop --quiet --index; echo hook > hook.local\n';

const weighted = (weights) =>
  fc.oneof(...Object.entries(weights).map(([name, weight]) => ({ weight, arbitrary: fc.constant(name) })));
const step = fc.record({
  name: weighted({
    run: 5,
    runNoMerge: 2,
    runAfresh: 2,
    agent: 2,
    resume: 5,
    prepare: 1,
    commit: 1,
    sync: 1,
    merge: 2,
    remove: 2,
    discard: 2,
    release: 1,
    reset: 1,
    restore: 1,
    prune: 1,
    editTask: 3,
    commitInTask: 1,
    editCheckout: 1,
    commitInCheckout: 3,
    gc: 1,
  }),
  repo: fc.constantFrom(...REPOS),
  file: fc.constantFrom(...TRACKED, ...TRACKED, 'notes.local', 'build/by-hand'),
  quality: weighted({ good: 7, bad: 1 }),
  signal: weighted({ none: 4, KILL: 1, INT: 1 }),
  atGitCall: fc.integer({ min: 1, max: 90 }),
});

function commandOf({ name }, prompt) {
  const request = { provider: 'command', message: 'Work', prompt };
  const flags = [...agentFlags(AGENT, prompt), '-m', 'Work'];
  return (
    {
      run: { method: 'run', options: request, flags },
      runNoMerge: { method: 'run', options: { ...request, merge: false }, flags: [...flags, '--no-merge'] },
      runAfresh: { method: 'run', options: { ...request, resetWorktree: true }, flags: [...flags, '--reset-worktree'] },
      agent: { method: 'agent', options: request },
      discard: { method: 'remove', options: { force: true }, flags: ['--force'] },
      reset: { method: 'release', options: { resetWorktree: true }, flags: ['--reset-worktree'] },
    }[name] ?? { method: name, flags: [] }
  );
}

/** Runs the command, and signals it in place of its nth git call. Ctrl-C reaches the whole group, as from a terminal. */
async function runUntilSignal(w, args, { signal, atGitCall }) {
  writeFiles(w.home, { calls: '' });
  const send = signal === 'INT' ? 'kill -INT -$PPID' : 'kill -KILL $PPID; exit 1';
  const isDue = `[ -z "$REPOYOKE_TASK" ] && echo >> "$HOME/calls" && [ $(wc -l < "$HOME/calls") -eq ${atGitCall} ]`;
  await w.cli(args, { env: gitWrapper(w, `if ${isDue}; then ${send}; fi`), detached: true });
  return read(w.home, 'calls').length >= atGitCall;
}

function actAsUser(w, { name, repo, file }, line) {
  if (name === 'gc') return void w.git(repo, '-c', 'gc.reflogExpireUnreachable=now', 'gc', '--quiet', '--prune=now');
  const folder = name.endsWith('Task') ? w.worktree('T', repo) : w.repo(repo);
  if (!existsSync(`${folder}/shared`)) return;
  mkdirSync(dirname(`${folder}/${file}`), { recursive: true });
  for (const path of [`${folder}/${file}`, `${w.home}/written`]) appendFileSync(path, `${line}\n`);
  if (name.startsWith('commit')) w.git(folder, 'commit', '--all', '--allow-empty', '--no-verify', '-m', 'By hand');
}

/** Prompts hold the lines too, so records, logs and the trash do not count as a place where one is kept. */
function allThatIsKept(w) {
  const inFiles = (folder, counts) =>
    Object.entries(filesUnder(folder)).flatMap(([path, text]) => (counts(path) ? text : []));
  const isNoRecord = (path) => !/(^|\/)(\.git|\.repoyoke)\/|(plan|result)\.md$/.test(path);
  return [
    ...[...REPOS.map((repo) => w.repo(repo)), `${w.base}/T`].flatMap((folder) => inFiles(folder, isNoRecord)),
    ...inFiles(
      `${w.base}/.repoyoke/rescued`,
      (path) => /^T\/[^/]+\/(files|worktrees)\//.test(path) && isNoRecord(path),
    ),
    ...REPOS.map((repo) => w.git(repo, 'log', '--all', '--patch', '-m', '--format=', '--', ...TRACKED)),
  ].join('\n');
}

test(`no line is ever lost, and only validated content lands (seed ${SEED})`, async () => {
  const w = fixture({ products: ['app1'], files: { app1: FILES, project: FILES } });
  w.configure({
    validate: [validation('project')],
    repos: [{ name: 'app1', path: '../app1', validate: [validation('app1')] }],
  });
  writeFiles(w.root, { 'home/written': '', 'home/validated': '', 'app1/.git/hooks/pre-commit': HOOK });
  const project = await w.open({ agent: AGENT });
  const onMain = () =>
    REPOS.map(
      (repo) => `${repo} ${w.git(repo, 'show', ...TRACKED.map((file) => `main:${file}`)).replaceAll('\n', ' ')}`,
    );
  const seen = { landings: 0, KILL: 0, INT: 0 };
  const steps = fc.sample(fc.noBias(step), { seed: SEED, numRuns: STEPS });

  let before = onMain();
  // The last command stops what a killed one left running, and puts its worktrees back.
  for (const [number, next] of [...steps, { name: 'release', signal: 'none' }].entries()) {
    const isUsers = /Task$|Checkout$|^gc$/.test(next.name);
    const line = `written-${number}-${next.name.endsWith('Checkout') ? 'good' : next.quality}`;
    const { method, options, flags } = commandOf(next, `${line} ../${next.repo}/${next.file}`);
    const task = method === 'prune' ? [] : ['T'];
    if (isUsers) actAsUser(w, next, line);
    else if (flags && next.signal !== 'none')
      seen[next.signal] += await runUntilSignal(w, [method, ...task, ...flags], next);
    else {
      await project[method](...task, options).catch((error) => {
        if (!isRepoyokeError(error) || error.kind === 'unexpected') throw error;
      });
    }

    const now = onMain();
    const landed = isUsers ? [] : now.filter((content) => !before.includes(content));
    for (const content of landed) expect(read(w.home, 'validated').split('\n'), `step ${number}`).toContain(content);
    seen.landings += landed.length;
    before = now;
  }

  const kept = allThatIsKept(w);
  expect(
    read(w.home, 'written')
      .split('\n')
      .filter((line) => !kept.includes(line)),
  ).toEqual([]);
  // A sequence in which nothing lands, or no signal strikes, would prove nothing.
  if (!process.env.SEED) expect(Math.min(...Object.values(seen)), JSON.stringify(seen)).toBeGreaterThan(0);
}, 3_600_000);
