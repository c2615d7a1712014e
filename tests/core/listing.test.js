import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listIndex, listTree } from '../../core/src/git/listing.ts';
import { createGit } from '../../core/src/git/runner.ts';
import { fixture } from '../support/fixture.js';

// Names that sort around `/`, or look like the fields of an entry.
const name = fc.constantFrom('a', 'a.b', 'a-', 'a0', 'b', 'a\tb', '120000 x', 'n\nl', '\xff', `long${'g'.repeat(200)}`);
const file = fc.tuple(
  fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join('/')),
  fc.constantFrom('100644', '100755', '120000', '160000'),
);
const files = fc
  .array(file, { maxLength: 60, size: 'max' })
  .map((all) => new Map(all.filter(([path]) => !all.some(([other]) => other.startsWith(`${path}/`)))));

test('a listing answers as a map of the same files would', async () => {
  const workspace = fixture({ products: [] });
  const git = createGit({ cwd: workspace.project, env: workspace.env, debug() {} });
  const id = await git.text(['hash-object', '-w', '--stdin'], { input: 'x' });
  let count = 0;
  function write(modes) {
    const index = join(workspace.root, `index-${count++}`);
    const options = { cwd: workspace.project, env: { ...workspace.env, GIT_INDEX_FILE: index } };
    const input = Buffer.from([...modes].map(([path, mode]) => `${mode} ${id}\t${path}\0`).join(''), 'latin1');
    execFileSync('git', ['update-index', '-z', '--index-info'], { ...options, input });
    return { index, tree: String(execFileSync('git', ['write-tree'], options)).trim() };
  }
  const parents = (path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

  const property = fc.asyncProperty(files, files, async (first, edits) => {
    const isClear = (path) => ![...edits.keys()].some((to) => parents(to).includes(path) || parents(path).includes(to));
    const second = new Map([...[...first].filter(([path]) => isClear(path)), ...edits]);
    const before = await listTree(git, write(first).tree);
    const changes = before.changesTo(await listIndex(git, write(second).index));
    const everyPath = [...new Set([...first.keys(), ...second.keys()])].sort();
    expect(changes.map(({ rawPath }) => rawPath)).toEqual(
      everyPath.filter((path) => first.get(path) !== second.get(path)),
    );

    for (const [listing, modes] of [
      [before, first],
      [before.with(changes.toReversed()), second],
    ]) {
      const paths = [...modes.keys()].sort();
      const folders = [...new Set(paths.flatMap(parents))];
      expect([...listing.paths()]).toEqual(paths);
      expect(listing.folders()).toEqual(folders);
      expect(listing.withMode('120000')).toEqual(paths.filter((path) => modes.get(path) === '120000'));
      expect(listing.endingIn('b')).toEqual(paths.filter((path) => path.endsWith('b')));
      for (const path of [...everyPath, ...folders]) {
        expect(listing.get(path)).toEqual(modes.has(path) ? { mode: modes.get(path), id } : undefined);
        expect(listing.hasBelow(path)).toBe(folders.includes(path));
        const inside = paths.filter((other) => parents(other).at(-1) === path);
        expect([...listing.namesIn(`${path}/`)]).toEqual(inside.map((other) => other.slice(path.length + 1)));
      }
    }
  });
  await fc.assert(property, { seed: 11, numRuns: 60 });
});
