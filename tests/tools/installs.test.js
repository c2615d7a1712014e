import { expect, test } from 'vitest';
import { serveRegistry } from '../setup/registry.js';
import { failure } from '../support/fixture.js';
import { scene } from './scene.js';

/** An app with a workspace, a script of its own, and a dev dependency whose install script looks for the token. */
async function app(w, options) {
  const { publish } = await serveRegistry(w, options);
  publish({
    'package.json': JSON.stringify({
      name: 'dep',
      version: '1.0.0',
      bin: { dep: 'cli.js' },
      scripts: { postinstall: 'sh built.sh' },
    }),
    'built.sh': 'echo "built $(cat ~/.npmrc | grep -c s3cret)" > built.txt\n',
    'cli.js':
      '#!/usr/bin/env node\nconsole.log(require("fs").readFileSync(`${__dirname}/built.txt`, "utf8").trim());\n',
  });
  publish({ 'package.json': JSON.stringify({ name: 'extra', version: '1.0.0' }) });
  const manifest = {
    name: 'app',
    private: true,
    workspaces: ['packages/*'],
    scripts: { postinstall: 'cp source.txt made.log', check: 'dep && cmp source.txt made.log' },
    devDependencies: { dep: '1.0.0' },
    trustedDependencies: ['dep'],
    allowScripts: { dep: true },
  };
  w.commit('project', {
    ...w.managerFiles,
    '.gitignore': 'node_modules\n*.log\n.yarn\n.pnp.*\n',
    'package.json': JSON.stringify(manifest),
    'packages/a/package.json': '{ "name": "a", "version": "1.0.0", "dependencies": { "dep": "1.0.0" } }',
    'source.txt': 'one\n',
    ...(w.program === 'pnpm' && { 'pnpm-workspace.yaml': 'packages: [packages/*]\nallowBuilds: { dep: true }\n' }),
  });
  await w.settle('project', `${w.program} install; git clean -qfdX; rm -rf ~/.npm ~/.cache ~/.local ~/.bun ~/.yarn`);
  w.configure({ validate: [`${w.program} run check`] });
}

test.for(['npm', 'pnpm 10', 'pnpm 12', 'Yarn 1', 'Yarn 4', 'bun'])(
  '%s: installs are kept, scripts run again, and a stale lockfile is named',
  async (manager) => {
    const w = scene({ manager, products: [] });
    await app(w, { token: manager === 'Yarn 4' ? undefined : 's3cret-for-the-registry' });
    w.env.NODE_ENV = 'production';

    const first = await w.run('T-1', `${w.program} run check; echo two > source.txt`);
    expect(first).toMatchObject({
      state: 'done',
      warnings: [],
      validations: [{ output: expect.stringContaining('built 0') }],
    });
    expect(w.debug).toContain('project: the room kept its install');

    const second = await w.run(
      'T-2',
      `${w.program} run check; ! grep -rs /T-1/ node_modules packages .pnp.cjs .yarn; echo three > source.txt`,
    );
    expect(second.state).toBe('done');
    // Their installs cannot run the dependencies' scripts without the repo's own.
    if (/npm/.test(manager)) expect(w.debug).toContain('project: moved a kept install in');

    const ahead = await failure(w.run('T-3', 'npm pkg set dependencies.extra=1.0.0'));
    expect(ahead).toMatchObject({ exitCode: 5, message: expect.not.stringContaining('Usage') });
    expect(ahead.hints.join('\n')).toContain(`cd ${w.worktree('T-3', 'project')} && ${w.program} install`);
  },
);

test('npm 12 installs from a shrinkwrap file', async () => {
  const w = scene({ manager: 'npm 12', products: [] });
  await app(w);
  await w.settle('project', 'git mv package-lock.json npm-shrinkwrap.json');
  expect(await w.run('T-1', 'npm run check; echo two > source.txt')).toMatchObject({
    state: 'done',
    warnings: [],
    setup_changes: [],
  });
});

test("uv: a virtual environment is kept, and points at the new task's files", async () => {
  const project =
    '[project]\nname = "app"\nversion = "1.0.0"\nrequires-python = ">=3.9"\nscripts = { app = "app:main" }\n';
  const files = {
    '.gitignore': '.venv\n__pycache__\n',
    'pyproject.toml': `${project}[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n`,
    'src/app/__init__.py': 'def main(): print(__file__)\n',
  };
  const w = scene({ products: [], files: { project: files }, config: { validate: ['.venv/bin/app'] } });
  await w.settle('project', 'uv lock');

  for (const task of ['T-1', 'T-2']) await w.run(task, '.venv/bin/app | grep -o "T-./src.*" > where.txt');

  expect(w.git('project', 'show', 'main:where.txt')).toBe('T-2/src/app/__init__.py');
  expect(w.debug).toContain('project: moved a kept install in');
  expect(w.debug.filter((line) => line === 'project: the room kept its install')).toHaveLength(3);
  const ahead = await failure(w.run('T-3', 'sed -i s/1.0.0/2.0.0/ pyproject.toml'));
  expect(ahead.hints.join('\n')).toContain('uv lock');
});
