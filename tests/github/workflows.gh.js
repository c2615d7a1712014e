import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const blocks = readFileSync('docs/ci.md', 'utf8').match(/(?<=```yaml\n)# \.github\/workflows\/[^]*?(?=```)/g);
const folder = '.github/workflows';
const files = existsSync(folder) ? readdirSync(folder).filter((name) => /\.ya?ml$/.test(name)) : [];

test.each([
  ...blocks.map((workflow) => ['the example in docs/ci.md', workflow]),
  ...files.map((name) => [name, readFileSync(`${folder}/${name}`, 'utf8')]),
])('actionlint passes %s', (_, input) => {
  const { status, stdout, stderr } = spawnSync('actionlint', ['-'], { input, encoding: 'utf8' });
  expect({ status, output: stdout + stderr }).toEqual({ status: 0, output: '' });
});
