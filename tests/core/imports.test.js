import { readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { filesUnder, read } from '../support/state.js';

// The linter checks that no files import each other in a circle.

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

/** Core's folders and top files, lowest first. Each imports only those before it, so there is no cycle. */
const LAYERS = `contract errors.ts support process git store config plugins runtime.ts worktree
  task room steps/prepare steps/check steps/agent steps/commit steps/land steps/remove
  start.ts attempts.ts run.ts revert-landings.ts resume.ts undo.ts many inspect project cli helpers.ts index.ts`.split(
  /\s+/,
);

test("core's folders, and the steps among them, import only what comes before", () => {
  const layerOf = (file) => LAYERS.findIndex((layer) => file === layer || file.startsWith(`${layer}/`));
  const own = importsOf('core').filter(({ specifier }) => /^\..*\.ts$/.test(specifier));

  expect(own.filter(({ file }) => layerOf(file) < 0)).toEqual([]);
  expect(own.filter(({ file, specifier }) => layerOf(join(dirname(file), specifier)) > layerOf(file))).toEqual([]);
});

test.each(PLUGINS)("%s imports only core's public entries, the libraries and what it declares", (name) => {
  const { dependencies } = JSON.parse(read(ROOT, 'plugins', name, 'package.json'));
  const allowed = Object.keys(dependencies).filter(
    (dependency) => !/^@repoyoke\/(?!core$|provider-kit$|shelf$|ecosystems$)/.test(dependency),
  );
  const isAllowed = ({ specifier, leaves }) =>
    !leaves && (/^(\.|node:)/.test(specifier) || allowed.includes(specifier.match(/^(@[^/]+\/)?[^/]+/)[0]));

  expect(importsOf(`plugins/${name}`).filter((entry) => !isAllowed(entry))).toEqual([]);
});

test('no lockfile names a registry', () => {
  for (const file of ['package-lock.json', 'tests/providers/package-lock.json'])
    expect(read(ROOT, file)).not.toMatch(/"resolved": "http/);
});
