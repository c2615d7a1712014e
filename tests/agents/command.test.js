import { existsSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { standIns } from './stand-in.js';

test("a relative program comes from the user's checkout, in an array and in a line", async () => {
  const w = standIns({
    prefix: 'with "quotes" $and spaces-',
    files: { project: { 'agent.sh': '#!/bin/sh\necho Committed' } },
  });
  writeFiles(w.project, { 'agent.sh': '#!/bin/sh\necho "Checkout: $* $REPOYOKE_MODEL"' });

  for (const run of [['./agent.sh', 'one'], './agent.sh one "$@"']) {
    const { progress } = await w.agent('command', { options: { run, args: ['two'], model: 'big' } });
    expect(progress).toEqual(['Checkout: one two big']);
  }
});

test('with nothing to run, it says what to set before anything is made', async () => {
  const w = standIns();
  const { code, error } = await w.json(['run', 'T-1', '--provider', 'command', '--prompt', 'Do the task']);
  expect({ code, hints: error.hints }).toEqual({
    code: 2,
    hints: expect.arrayContaining([expect.stringContaining('run')]),
  });
  expect(existsSync(w.base)).toBe(false);
});

test('with no sandbox it runs, says so, and is recorded as not confined', async () => {
  const { report } = await standIns({ bwrap: 'blocked' }).agent('command', { options: { run: 'echo x > x.txt' } });
  expect(report).toMatchObject({ confined: false, changes: [{ path: 'x.txt' }] });
  expect(report.warnings.join()).toMatch(/without a sandbox, because bubblewrap/);
});
