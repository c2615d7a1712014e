import { join } from 'node:path';
import fc from 'fast-check';
import { writeFiles } from 'repoyoke/testing';
import { expect } from 'vitest';
import { agentFlags, EDIT_ALL, fixture } from './fixture.js';
import { gitWrapper } from './git-wrapper.js';
import { expectNothingLeft, read, REPOS } from './state.js';

let counted;

/** How many git calls the run makes when nothing goes wrong. */
async function countCalls() {
  const disposals = [];
  const { code, calls } = await startRun(0, 'false', { afterwards: (dispose) => disposals.push(dispose) });
  disposals.forEach((dispose) => dispose());
  if (code !== 0) throw new Error('The run fails with no fault.');
  return calls;
}

/** Every call with `FAULTS=all`; otherwise a seeded sample, one from each stretch of the run. */
export async function callsToTry(count, seed) {
  const calls = await (counted ??= countCalls());
  if (process.env.FAULTS === 'all') return Array.from({ length: calls }, (_, position) => position + 1);
  const stretch = Math.floor(calls / count);
  return fc
    .sample(fc.noBias(fc.integer({ min: 1, max: stretch })), { seed, numRuns: count })
    .map((offset, position) => position * stretch + offset);
}

export async function runWithFault(nth, fault, options) {
  const run = await startRun(nth, fault, options);
  expect(run.calls, 'The run ended before its fault').toBeGreaterThanOrEqual(nth);
  return run;
}

/**
 * Runs a task in which app1 has a commit hook and is squashed onto a branch that is not checked out, and app2 has a
 * validation and a branch that moves meanwhile. At
 * the nth git call, `fault` runs in place of git. It finds the command's process id in $PPID.
 */
async function startRun(nth, fault, options) {
  const app1 = { name: 'app1', path: '../app1', integration: 'squash', integration_branch: 'main' };
  const app2 = { name: 'app2', path: '../app2', validate: ['test -e T-1.txt && test -e ../app1/made'] };
  const w = fixture({ config: { repos: [app1, app2] }, ...options });
  writeFiles(w.repo('app1', '.git/hooks'), { 'pre-commit': '#!/bin/sh\necho hook > made && git add made\n' });
  w.git('app1', 'switch', '--quiet', '--create', 'other');
  const scratch = options?.scratch ?? w.home;
  // Only repoyoke's own git has this variable.
  const onlyOurs = '[ -n "$GIT_NO_REPLACE_OBJECTS" ] || exec git "$@"';
  // Appending is atomic, so concurrent calls each find their own line.
  const count = `echo "$$ $1" >> '${scratch}/calls'; n=0; while read -r pid _; do n=$((n + 1)); [ $pid = $$ ] && break; done < '${scratch}/calls'`;
  const env = gitWrapper(w, `${onlyOurs}\n${count}\nif [ $n = ${nth} ]; then ${fault}; fi`);
  const moveApp2 = `PATH=\${PATH#*:}; git -C '${w.repo('app2')}' commit -q --allow-empty -m Moved`;
  const script = `${EDIT_ALL.replace('>>', '>')}; ${moveApp2}; echo ran >> '${scratch}/agent-runs'`;
  const { code, signal } = await w.cli(['run', 'T-1', ...agentFlags(script)], { env });
  return {
    w,
    code,
    signal,
    calls: read(scratch, 'calls').trim().split('\n').length,
    agentRuns: () => read(join(scratch, 'agent-runs')),
  };
}

export async function expectOneResumeFinishes(w) {
  const resumed = await w.json(['resume', 'T-1']);
  expect(resumed, resumed.error?.message).toMatchObject({ code: 0, state: 'done' });
  for (const repo of REPOS) {
    expect(w.git(repo, 'show', 'main:T-1.txt'), repo).toBe('T-1');
    expect(w.git(repo, 'log', '--format=%s', 'main').match(/^Do the task$/gm), repo).toHaveLength(1);
  }
  expect(w.git('project', 'log', '--format=%s')).toBe('Record the result of T-1\nDo the task\nPlan T-1\nStart');
  expect(w.git('app1', 'show', 'main:made')).toBe('hook');
  expectNothingLeft(w);
}
