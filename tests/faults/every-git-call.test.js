import { describe, expect, test } from 'vitest';
import { callsToTry, expectOneResumeFinishes, runWithFault } from '../support/faults.js';

test('a fault that is never reached fails its case', async () => {
  await expect(runWithFault(100_000, 'exit 1')).rejects.toThrow('The run ended before its fault');
});

describe.each([
  ['killed before', 'kill -9 $PPID; exit 1', 1],
  ['killed after', 'git "$@"; kill -9 $PPID; exit 1', 2],
  ['git fails at', 'echo "fatal: on purpose" >&2; exit 128', 3],
  ['git fails silently at', 'exit 1', 4],
])('one resume finishes a run that was %s', async (_name, fault, seed) => {
  test.each(await callsToTry(3, seed))('git call %i', async (nth) => {
    const { w, signal, agentRuns } = await runWithFault(nth, fault);
    expect(signal).toBe(fault.includes('kill') ? 'SIGKILL' : null);

    await expectOneResumeFinishes(w);
    expect(agentRuns()).toBe('ran\n');
  });
});
