import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, test } from 'vitest';
import { callsToTry, expectOneResumeFinishes, runWithFault } from '../support/faults.js';

test.each(await callsToTry(12, 5))('one resume finishes a run whose disk filled up at git call %i', async (nth) => {
  const scratch = mkdtempSync(join(tmpdir(), 'repoyoke-disk-'));
  const disk = join(scratch, 'disk');
  mkdirSync(disk);
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=8m', 'tmpfs', disk]);
  onTestFinished(() => {
    execFileSync('umount', ['--lazy', disk]);
    rmSync(scratch, { recursive: true });
  });

  const { w } = await runWithFault(nth, `cat /dev/zero > '${disk}/filler' 2> /dev/null`, {
    prefix: join(disk, 'w-'),
    scratch,
  });
  rmSync(join(disk, 'filler'), { force: true });

  await expectOneResumeFinishes(w);
});
