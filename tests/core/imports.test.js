import { readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { filesUnder, read } from '../support/state.js';

// The linter checks that there is no cycle.

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const PLUGINS = readdirSync(join(ROOT, 'plugins')).filter((name) => name !== 'preset');

function importsOf(workspace) {
  return Object.entries(filesUnder(join(ROOT, workspace, 'src'))).flatMap(([file, text]) =>
    Array.from(text.matchAll(/(?:from |import\()'([^']+)'/g), ([, specifier]) => ({
      file,
      specifier,
      leaves:
        specifier.startsWith('.') &&
        !resolve(ROOT, workspace, 'src', dirname(file), specifier).startsWith(join(ROOT, workspace)),
    })),
  );
}

test('core imports no plugin, and names no provider or guard', () => {
  expect(importsOf('core').filter(({ specifier, leaves }) => leaves || specifier.includes('repoyoke'))).toEqual([]);
  expect(
    Object.values(filesUnder(join(ROOT, 'core/src')))
      .join()
      .match(/\b(claude|codex|copilot|opencode|antigravity|guard-[a-z]+)\b/gi),
  ).toBeNull();
});

test('nothing in core below the CLI imports the CLI', () => {
  const below = importsOf('core').filter(({ file }) => !file.startsWith('cli/') && file !== 'index.ts');
  expect(below.filter(({ specifier }) => specifier.includes('/cli/'))).toEqual([]);
});

test.each(PLUGINS)("%s imports only core's public entry, the two libraries and what it declares", (name) => {
  const { dependencies } = JSON.parse(read(ROOT, 'plugins', name, 'package.json'));
  const allowed = Object.keys(dependencies).filter(
    (dependency) => !/^@repoyoke\/(?!core$|provider-kit$|shelf$)/.test(dependency),
  );
  const isAllowed = ({ specifier, leaves }) =>
    !leaves && (/^(\.|node:)/.test(specifier) || allowed.includes(specifier));

  expect(importsOf(`plugins/${name}`).filter((entry) => !isAllowed(entry))).toEqual([]);
});

test('no lockfile names a registry', () => {
  for (const file of ['package-lock.json', 'tests/providers/package-lock.json'])
    expect(read(ROOT, file)).not.toMatch(/"resolved": "http/);
});
