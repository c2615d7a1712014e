import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { act, idsOf, outcome } from './support.js';

const REPOS = ['project', 'app1', 'app2'];
const PROTECTED = ['package.json', 'src/Package.JSON', '.npmrc', '.github/workflows/a b.yml', '.claude/日本語\n.md'];
const ORDINARY = [
  'a.txt',
  'src/b.txt',
  'src/deep/c.txt',
  '-n',
  '*',
  ':(top)x',
  'tab\t"quote"',
  '日本語/ü.md',
  'package.json.md',
];
const NAMES = [...PROTECTED, ...ORDINARY];
const TRACKED = NAMES.filter((_, position) => position % 2 === 0);

const file = fc.constantFrom(...NAMES);
const edit = fc.record({
  kind: fc.constantFrom('write', 'delete', 'rename', 'mode', 'symlink', '--assume-unchanged', '--skip-worktree'),
  repo: fc.constantFrom(...REPOS),
  path: file,
  other: file,
  text: fc.constantFrom('{}\n', '[]\n', '\0'),
});

/** Every file's type, mode and bytes, by its label. It shares no code with the product. */
function walk(ws) {
  const files = new Map();
  for (const repo of REPOS) {
    const root = ws.worktree('T', repo);
    for (const path of fs.readdirSync(root, { recursive: true })) {
      const stats = fs.lstatSync(join(root, path));
      if (stats.isDirectory()) continue;
      const content = stats.isSymbolicLink()
        ? `-> ${fs.readlinkSync(join(root, path))}`
        : `${stats.mode & 0o100} ${fs.readFileSync(join(root, path))}`;
      files.set(repo === 'project' ? path : `${repo}:${path}`, content);
    }
  }
  return files;
}

function apply(ws, { kind, repo, path, other, text }) {
  const [from, to] = [path, other].map((name) => ws.worktree('T', repo, name));
  const stats = fs.lstatSync(from, { throwIfNoEntry: false });
  for (const name of [from, to]) fs.mkdirSync(dirname(name), { recursive: true });
  if (kind === 'delete' || kind === 'symlink' || (kind === 'write' && stats?.isSymbolicLink()))
    fs.rmSync(from, { force: true });

  if (kind === 'write') fs.writeFileSync(from, text);
  if (kind === 'write' && stats) fs.utimesSync(from, stats.atime, stats.mtime);
  if (kind === 'symlink') fs.symlinkSync('nowhere', from);
  if (kind === 'rename' && stats) fs.renameSync(from, to);
  if (kind === 'mode' && stats?.isFile()) fs.chmodSync(from, stats.mode ^ 0o111);
  if (kind.startsWith('--') && TRACKED.includes(path)) ws.git(ws.worktree('T', repo), 'update-index', kind, '--', path);
}

test('after random edits over three repos, changes and findings equal a walk of the disk', async () => {
  const content = Object.fromEntries(TRACKED.map((name) => [name, '{}\n']));
  const ws = fixture({ files: Object.fromEntries(REPOS.map((repo) => [repo, content])) });
  const { project } = await act(ws, 'true');
  const start = walk(ws);

  // The edits pile up in one task, so that each check also meets what the earlier ones cached.
  for (const edits of fc.sample(fc.array(edit, { minLength: 4, maxLength: 10 }), { seed: 4, numRuns: 15 })) {
    for (const each of edits) apply(ws, each);
    const now = walk(ws);
    const expected = [...new Set([...start.keys(), ...now.keys()])]
      .filter((path) => start.get(path) !== now.get(path))
      .map((path) => [path, start.has(path) ? (now.has(path) ? 'modified' : 'deleted') : 'added']);

    const report = await outcome(project.check('T'));
    expect(new Map(report.changes.map(({ path, status }) => [path, status]))).toEqual(new Map(expected));
    const guarded = expected.map(([path]) => path).filter((path) => PROTECTED.includes(path.replace(/^app\d:/, '')));
    expect(idsOf(report)).toEqual(guarded.toSorted());
  }
});
