import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { REQUEST, withApp } from '../room/support.js';
import { failure } from '../support/fixture.js';
import { read } from '../support/state.js';

const COUNTED = 'echo $(cat work 2> /dev/null || echo base) >> "$HOME/runs"; ! grep -qs wrong work';

test('a target, a hook and a validation go back to the agent in turn, and no suite runs twice', async () => {
  const w = withApp({ validate: [COUNTED] }, {}, { attempts: 5 });
  writeFiles(w.repo('app', '.git/hooks'), { 'pre-commit': '#!/bin/sh\n! grep untidy work\n' });
  const agent = `cd ../app; case "$(cat)" in
    *"A validation failed"*) [ "$(cat work)" = wrong ] && echo still wrong > work || echo right > work;;
    *"A commit hook failed"*) echo wrong > work;;
    *"still untouched"*) echo untidy > work;;
    *) touch other;;
  esac`;

  const done = await (await w.open({ agent })).run('T-1', { ...REQUEST, targets: ['app:work'] });

  expect([done.agent_runs.length, w.git('app', 'show', 'main:work')]).toEqual([5, 'right']);
  expect(read(w.home, 'runs')).toBe('wrong\nbase\nstill wrong\nright\n');
});

test('a round that changes nothing is the last', async () => {
  const w = withApp({ validate: [COUNTED] });

  const error = await failure(
    (await w.open({ agent: 'echo wrong > ../app/work' })).run('T-1', { ...REQUEST, attempts: 9 }),
  );

  expect([error.exitCode, error.report.agent_runs.length, read(w.home, 'runs')]).toEqual([5, 2, 'wrong\nbase\n']);
});

test('a failure of the base in a repo that the task left alone costs no run', async () => {
  const w = withApp({ validate: ['false'] }, {}, { attempts: 3 });

  const { report } = await failure((await w.open({ agent: 'date +%N > work' })).run('T-1', REQUEST));

  expect(report.agent_runs).toHaveLength(1);
});

test('a landing conflict goes to the agent, in its worktree', async () => {
  const w = withApp({}, {}, { attempts: 2 });
  const theirs = `cd '${w.repo('app')}'; echo theirs > work; git add work; git commit -qm Theirs`;
  const agent = `cd ../app; if grep -qs '<<<' work; then echo both > work; else echo ours > work; ${theirs}; fi`;

  expect(await (await w.open({ agent })).run('T-1', REQUEST)).toMatchObject({ state: 'done' });
  expect(w.git('project', 'ls-files')).toContain('T-1/result.md');

  expect(w.git('app', 'show', 'main:work')).toBe('both');
});

test('a usage limit is waited out, unless its reset is past the timeout', async () => {
  const w = withApp({}, {}, { attempts: 2 });
  const limited = (launch) => ({
    ...launch,
    readLine: (line) => [
      { type: 'failure', kind: 'rate-limit', text: '', resetsAt: new Date(Date.now() + Number(line)).toISOString() },
    ],
  });
  const plugins = [{ name: 'limit', apiVersion: 1, apply: (hooks) => hooks.buildProviderArgs.tap('limit', limited) }];
  const project = await w.open({ agent: 'read -r ms; [ -e first ] || echo $ms; touch first', plugins });

  expect(await failure(project.run('T-1', { ...REQUEST, prompt: '9000000', timeoutMs: 60_000 }))).toMatchObject({
    reason: 'rate-limit',
  });
  expect((await project.run('T-2', { ...REQUEST, prompt: '100' })).agent_runs).toHaveLength(2);
});
