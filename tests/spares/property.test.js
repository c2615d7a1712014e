import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { servePackage } from '../setup/registry.js';
import { fixture } from '../support/fixture.js';
import { abuse, ABUSES } from './abuses.js';
import { afterLossCheck, describeTree, expectFresh, freshTree, spareTrees } from './trees.js';

const SEED = Number(process.env.SEED ?? 6);
const ROUNDS = Number(process.env.ROUNDS ?? 24);

// Few names, so that a path is often a file in one commit and a folder or a submodule in the next. Only Linux takes
// a name that is not UTF-8.
const NAMES = ['a', 'b', 'c d', process.platform === 'linux' ? '\xff' : 'e'];
const path = fc.array(fc.constantFrom(...NAMES), { minLength: 2, maxLength: 4 }).map((names) => names.join('/'));
const entry = fc.record({
  path,
  kind: fc.constantFrom('100644', '100644', '100755', '120000', '160000', 'deleted'),
  content: fc.constantFrom('one\n', 'two\n', 'one\ntwo\n'),
});
const abuses = (maxLength) =>
  fc.array(
    fc.record({
      name: fc.constantFrom(...ABUSES),
      number: fc.nat(0xffff),
      dependencies: fc.nat(15).map((draw) => draw === 0),
    }),
    { maxLength },
  );
const round = fc.record({ commit: fc.array(entry, { maxLength: 4 }), inTask: abuses(8), onShelf: abuses(2) });

/** Commits to `main` without a checkout, which allows any mode and any name. */
function commit({ project, env }, entries) {
  const changes = entries.map(({ path: name, kind, content }) => {
    if (kind === 'deleted') return `D ${name}\n`;
    if (kind === '160000') return `M ${kind} ${'1'.repeat(40)} ${name}\n`;
    return `M ${kind} inline ${name}\ndata ${content.length}\n${content}\n`;
  });
  const header = 'commit refs/heads/main\ncommitter T <t@example.invalid> 0 +0000\ndata 0\nfrom refs/heads/main^0\n';
  execFileSync('git', ['fast-import', '--quiet'], {
    cwd: project,
    env,
    input: Buffer.from(header + changes.join(''), 'latin1'),
  });
}

test(`a recycled worktree equals a fresh one after any abuse (seed ${SEED})`, async () => {
  const workspace = fixture({ products: [] });
  workspace.commit('project', { ...(await servePackage(workspace))(), '.gitattributes': '* text=auto\n' });
  const deepFiles = NAMES.flatMap((a) => NAMES.flatMap((b) => ['a/a', 'a/b', 'b'].map((rest) => `${a}/${b}/${rest}`)));
  commit(
    workspace,
    deepFiles.map((name) => ({ path: name, kind: '100644', content: 'start\n' })),
  );

  const apply = (root, list) => {
    for (const one of list) abuse(root, one, join(mkdtempSync(join(workspace.root, 'outside-')), 'it'));
  };
  let current;
  const notes = [];
  const project = await workspace.open({
    plugins: [afterLossCheck((repo) => apply(repo.path, current.inTask))],
    onProgress: (event) => notes.push(event.text),
  });

  let installed;
  for (const [number, next] of fc.sample(fc.noBias(round), { seed: SEED, numRuns: ROUNDS }).entries()) {
    current = next;
    const task = `T-${number}`;
    commit(workspace, current.commit);
    await project.prepare(task);

    installed ??= Object.entries(describeTree(workspace.worktree(task))).filter(([name]) =>
      name.startsWith('node_modules'),
    );
    expectFresh(workspace, task, { ...freshTree(workspace), ...Object.fromEntries(installed) });

    await project.remove(task);
    expect(existsSync(workspace.worktree(task))).toBe(false);
    for (const tree of spareTrees(workspace)) apply(tree, current.onShelf);
  }

  // Falling back every time would pass too, and prove nothing.
  const count = (pattern) => notes.filter((note) => pattern.test(note)).length;
  expect(count(/took [1-9]\d* of \d+ folders from a spare/)).toBe(ROUNDS - 1);
  expect(count(/falling back/)).toBe(0);
  expect(count(/moved a kept install/)).toBeGreaterThan(ROUNDS / 3);
  expect(count(/moved a kept install/)).toBeLessThan(ROUNDS - 1);
});
