import { describe, expect, test } from 'vitest';
import { callsToTry, expectOneResumeFinishes, MOST_CALLS, runWithFault } from '../support/faults.js';

test('the calls that are tried cover a whole run', async () => {
  const { code, calls } = await runWithFault(0, 'true');
  expect(code).toBe(0);
  expect(calls).toBeLessThan(MOST_CALLS);
  expect(calls).toBeGreaterThan(MOST_CALLS * 0.8);
});

describe.each([
  ['killed before', 'kill -9 $PPID; exit 1', 1],
  ['killed after', 'git "$@"; kill -9 $PPID; exit 1', 2],
  ['git fails at', 'echo "fatal: on purpose" >&2; exit 128', 3],
  ['git fails silently at', 'exit 1', 4],
])('one resume finishes a run that was %s', (_name, fault, seed) => {
  test.each(callsToTry(3, seed))('git call %i', async (nth) => {
    const { w, signal, calls, agentRuns } = await runWithFault(nth, fault);
    expect(signal).toBe(fault.includes('kill') && nth <= calls ? 'SIGKILL' : null);

    await expectOneResumeFinishes(w);
    expect(agentRuns()).toBe('ran\n');
  });
});
