import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, fixture } from '../support/fixture.js';

test('bytecode that a power cut has damaged is not run', () => {
  const { root, env } = fixture({ products: [] });
  for (const name of ['bin.cjs', 'dist/cli.cjs']) cpSync(join(dirname(BIN), name), join(root, name));
  const version = () => execFileSync(process.execPath, [join(root, 'bin.cjs'), '--version'], { env }).toString();
  const expected = version();
  const kept = join(
    root,
    'dist',
    readdirSync(join(root, 'dist')).find((name) => name.endsWith('.bytecode')),
  );
  const damaged = readFileSync(kept).fill(0, 4096, 65_536);
  writeFileSync(kept, damaged);

  expect(version()).toBe(expected);
  expect(readFileSync(kept).equals(damaged)).toBe(false);
});
