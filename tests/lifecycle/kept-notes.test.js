import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { filesUnder } from '../support/state.js';

test('a removal keeps caches and installs without a word, and names what may be an edit by hand', async () => {
  const install = 'mkdir -p node_modules/a; touch node_modules/a/index.js node_modules/.package-lock.json';
  const files = { project: { '.gitignore': 'node_modules\n__pycache__\n' } };
  const w = fixture({ products: [], files, config: { setup: { install } } });
  const notes = [];
  const project = await w.open({ onProgress: ({ type, text }) => type === 'note' && notes.push(text) });
  async function notesAfter(id, paths) {
    await project.prepare(id);
    writeFiles(w.worktree(id, 'project'), Object.fromEntries(paths.map((path) => [path, id])));
    await project.remove(id);
    const kept = ['rescued', 'set-aside'].flatMap((name) => Object.values(filesUnder(join(w.base, '.repoyoke', name))));
    expect(kept.filter((text) => text === id)).toHaveLength(paths.length);
    return notes.splice(0);
  }

  const caches = ['node_modules/.vite/results.json', 'node_modules/a/node_modules/.cache/x', '__pycache__/x.pyc'];
  expect(await notesAfter('tested', caches)).toEqual([]);
  expect(await notesAfter('installed', ['node_modules/b/index.js', 'node_modules/.package-lock.json'])).toEqual([]);
  expect(await notesAfter('patched', [...caches, 'node_modules/a/index.js'])).toEqual([
    expect.stringMatching(/^Kept, outside git: node_modules in /),
  ]);
});
