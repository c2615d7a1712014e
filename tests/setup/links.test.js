import { unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { read } from '../support/state.js';

const json = JSON.stringify;

async function linksOf(files) {
  const products = Object.keys(files);
  const repos = products.map((name) => ({ name, path: `../${name}`, setup: { install: false } }));
  const w = fixture({ products, files, config: { repos } });
  let found;
  const listener = {
    name: 'listener',
    apiVersion: 1,
    apply: (hooks) => hooks.findLinks.tap('listener', (links) => (found = links)),
  };
  const { warnings } = await (await w.open({ plugins: [listener] })).prepare('T-1');
  const shown = found.map(
    (link) => `${link.consumer} <- ${link.library}: ${link.package}${link.byPath ? ' by path' : ''}`,
  );
  return { links: shown.toSorted(), warnings, w };
}

test('a package is linked where another repo has a version that the range accepts', async () => {
  const { links, warnings, w } = await linksOf({
    lib: {
      'package.json': json({
        name: 'root',
        version: '1.0.0',
        private: true,
        workspaces: ['packages/*', '!packages/hidden'],
      }),
      ...Object.fromEntries(
        ['kit', 'old', 'listed', 'hidden', 'mine'].map((name) => [
          `packages/${name}/package.json`,
          json({ name, version: '2.1.0', bin: 'cli.js' }),
        ]),
      ),
      'packages/kit/cli.js': 'console.log("from the task")',
      'pyproject.toml': '[project]\nname = "Py.Kit"\nversion = "1.4"\n',
      'go.mod': 'module example.invalid/kit/v2 // the second\n',
    },
    app: {
      'package.json': json({
        dependencies: { alias: 'npm:kit@^2', old: '^1', hidden: '*', root: '*', mine: '^2', '../escape': 'npm:kit@2' },
      }),
      'pnpm-workspace.yaml': 'packages: [apps/*]\ncatalog: { listed: ~2.1.0 }\n',
      'apps/web/package.json': json({ name: 'mine', devDependencies: { listed: 'catalog:' } }),
      '.gitignore': 'node_modules\n',
      'pyproject.toml': '[dependency-groups]\ndev = ["py_kit[fast] >=1.2,<2 ; python_version > \'3\'"]\n',
      'uv.lock': '',
      'go.mod':
        'module example.invalid/app\nrequire (\n\texample.invalid/kit v1.0.0\n\texample.invalid/kit/v2 v2.0.0 // indirect\n)\n',
    },
  });

  expect(links).toEqual(['example.invalid/kit/v2', 'kit', 'listed', 'py-kit'].map((name) => `app <- lib: ${name}`));
  expect(warnings).toEqual([]);
  expect(w.git(w.worktree('T-1', 'app'), '-c', 'alias.kit=!node_modules/.bin/kit', 'kit')).toBe('from the task');
  expect(w.git(w.worktree('T-1', 'app'), 'status', '--short')).toBe('');
});

test('a path to a declared repo is a link, and one to any other place is named', async () => {
  const { links, warnings } = await linksOf({
    lib: { 'package.json': json({ name: 'kit' }) },
    app: {
      'package.json': json({ dependencies: { kit: 'file:../lib', own: 'link:./own', lost: 'file:../elsewhere' } }),
      'Cargo.toml': '[dependencies]\ncore = { path = "../lib/core" }\n# gone = { path = "../gone" }\n',
      'go.mod': 'module app\nreplace example.invalid/far => ../../far\n',
    },
  });

  expect(links).toEqual(['app <- lib: core by path', 'app <- lib: kit by path']);
  expect(warnings).toEqual([
    'app:package.json takes lost from ../elsewhere, which leads to no repo of this task.',
    'app:go.mod takes example.invalid/far from ../../far, which leads to no repo of this task.',
  ]);
});

test("an agent run finds the task's library again after an install has replaced the link", async () => {
  const app = { 'package.json': json({ dependencies: { kit: '^1' } }), '.gitignore': 'node_modules\n' };
  const lib = { 'package.json': json({ name: 'kit', version: '1.0.0' }), 'index.js': "the task's" };
  const { w } = await linksOf({ lib, app });
  const modules = join(w.worktree('T-1', 'app'), 'node_modules');
  unlinkSync(join(modules, 'kit'));
  writeFiles(modules, { 'kit/index.js': 'published' });

  const project = await w.open({ agent: 'cp ../app/node_modules/kit/index.js seen' });
  await project.agent('T-1', { provider: 'command', prompt: 'Go' });

  expect(read(w.worktree('T-1', 'project'), 'seen')).toBe("the task's");
});
