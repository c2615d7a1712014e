import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { archive, serveFiles, serveRegistry } from '../setup/registry.js';
import { failure } from '../support/fixture.js';
import { scene } from './scene.js';

const filesOf = (w, repo) =>
  Object.fromEntries(
    w
      .git(repo, 'ls-files')
      .split('\n')
      .map((path) => [path, readFileSync(w.repo(repo, path), 'utf8')]),
  );

/** Each gives `lib`, published as 1.0.0 with a function `one`, and `app`, which is locked to it. */
async function javascript(w) {
  const { publish } = await serveRegistry(w);
  const ignored = 'node_modules\ndist\n.yarn\n.pnp.*\n';
  const manifest = {
    name: '@acme/lib',
    version: '1.0.0',
    main: 'dist/index.js',
    scripts: { build: 'mkdir -p dist && cp index.js dist' },
  };
  w.commit('lib', {
    '.gitignore': ignored,
    'package.json': JSON.stringify(manifest),
    'index.js': 'exports.one = () => 1;\n',
  });
  const release = () => publish({ ...filesOf(w, 'lib'), 'dist/index.js': filesOf(w, 'lib')['index.js'] });
  release();
  const app = {
    name: 'app',
    private: true,
    dependencies: { '@acme/lib': '^1.0.0' },
    scripts: { check: 'node app.js' },
  };
  w.commit('app', {
    ...w.managerFiles,
    '.gitignore': ignored,
    'package.json': JSON.stringify(app),
    'app.js': 'require("@acme/lib").one();\n',
  });
  await w.settle('app', `${w.program} install`);
  return {
    release,
    validate: `${w.program} run check`,
    addTwo: 'echo "exports.two = () => 2;" >> index.js; npm run build',
    dropOne: 'sed -i s/one/uno/ index.js',
    useTwo: `echo 'require("@acme/lib").two();' >> app.js`,
    bump: 'sed -i s/1.0.0/1.1.0/ package.json',
    require: 'sed -i s/1.0.0/1.1.0/ package.json',
    // Each manager would trust the list of versions that it has just cached.
    relock: `rm -rf ~/.npm ~/.cache ~/.bun ~/.yarn; ${w.program} install`,
  };
}

async function python(w) {
  const { url, files } = await serveFiles();
  w.env.UV_DEFAULT_INDEX = `${url}/simple`;
  const project = (name, more) =>
    `[project]\nname = "${name}"\nversion = "1.0.0"\nrequires-python = ">=3.9"\n${more}\n`;
  const ignored = '.venv\ndist\n__pycache__\n';
  const backend = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"';
  w.commit('lib', {
    '.gitignore': ignored,
    'pyproject.toml': project('acme-lib', backend),
    'src/acme_lib/__init__.py': 'def one(): pass\n',
  });
  async function release() {
    const wheel = await w.sh('lib', 'rm -rf dist; uv build --quiet --wheel; ls dist');
    files.set(`/${wheel}`, readFileSync(w.repo('lib', 'dist', wheel)));
    files.set('/simple/acme-lib/', `${files.get('/simple/acme-lib/') ?? ''}<a href="/${wheel}">${wheel}</a>`);
  }
  await release();
  w.commit('app', {
    '.gitignore': ignored,
    'pyproject.toml': project('app', 'dependencies = ["Acme_Lib>=1.0.0"]'),
    'app.py': 'import acme_lib\nacme_lib.one()\n',
  });
  await w.settle('app', 'uv lock');
  return {
    release,
    validate: 'uv run python app.py',
    addTwo: 'echo "def two(): pass" >> src/acme_lib/__init__.py',
    dropOne: 'sed -i s/one/uno/ src/acme_lib/__init__.py',
    useTwo: 'echo "acme_lib.two()" >> app.py',
    bump: 'sed -i s/1.0.0/1.1.0/ pyproject.toml',
    require: 'sed -i "s/>=1.0.0/>=1.1.0/" pyproject.toml',
    relock: 'uv lock --refresh',
  };
}

async function go(w) {
  const { url, files } = await serveFiles();
  Object.assign(w.env, { GOPROXY: url, GOSUMDB: 'off', GOFLAGS: '-modcacherw', CGO_ENABLED: '0' });
  const module = 'example.invalid/lib';
  w.commit('lib', { 'go.mod': `module ${module}\n\ngo 1.21\n`, 'lib.go': 'package lib\n\nfunc One() {}\n' });
  function release(version = 'v1.1.0') {
    const contents = filesOf(w, 'lib');
    files.set(`/${module}/@v/${version}.info`, JSON.stringify({ Version: version }));
    files.set(`/${module}/@v/${version}.mod`, contents['go.mod']);
    files.set(`/${module}/@v/${version}.zip`, archive(w, contents, 'zip', `${module}@${version}/`));
  }
  release('v1.0.0');
  w.commit('app', {
    'go.mod': `module example.invalid/app\n\ngo 1.21\n\nrequire ${module} v1.0.0\n`,
    'app.go': `package app\n\nimport "${module}"\n\nvar _ = lib.One\n`,
  });
  await w.settle('app', 'go mod tidy');
  return {
    release,
    validate: 'go build ./...',
    addTwo: 'echo "func Two() {}" >> lib.go',
    dropOne: 'sed -i s/One/Uno/ lib.go',
    useTwo: 'echo "var _ = lib.Two" >> app.go',
    bump: 'true',
    require: 'sed -i s/v1.0.0/v1.1.0/ go.mod',
    relock: 'GOWORK=off go mod tidy',
  };
}

const CASES = [
  ...['npm', 'pnpm 10', 'pnpm 12', 'Yarn 1', 'Yarn 4', 'bun'].map((manager) => [manager, javascript, manager]),
  ['uv', python],
  ['Go', go],
];

test.for(CASES)(
  '%s: a compatible change lands, a breaking one fails, and a new feature waits for its release',
  async ([, ecosystem, manager]) => {
    const w = scene({ manager, products: ['lib', 'app'] });
    const { release, validate, ...edit } = await ecosystem(w);
    w.configure({
      repos: [
        { name: 'lib', path: '../lib' },
        { name: 'app', path: '../app', validate: [validate] },
      ],
    });
    const outcomes = ({ validations }) =>
      validations.map(({ passed, linked }) => [linked ? 'linked' : 'locked', passed]);

    const compatible = await w.run('T-1', 'echo more >> ../lib/README.md');
    expect(compatible).toMatchObject({ state: 'done', warnings: [], setup_changes: [] });
    expect(outcomes(compatible)).toEqual([
      ['locked', true],
      ['linked', true],
    ]);

    const breaking = await failure(w.run('T-2', `cd ../lib; ${edit.dropOne}`));
    expect(breaking).toMatchObject({ exitCode: 5, reason: 'validation' });
    expect(outcomes(breaking.report)).toEqual([
      ['locked', true],
      ['linked', false],
    ]);

    // The agent's own worktree has the task's library too.
    const agent = `cd ../lib; ${edit.addTwo}; ${edit.bump}; cd ../app; ${edit.useTwo}; ${validate}; ${edit.require}`;
    const waiting = await failure(w.run('T-3', agent));
    expect(
      waiting.report.findings.map(({ id }) => id),
      waiting.message,
    ).toEqual(['app:release']);
    expect(outcomes(waiting.report)).toEqual([
      ['locked', false],
      ['linked', true],
    ]);

    const project = await w.open();
    await project.merge('T-3', { repos: ['lib'] });
    await release();
    await w.sh(w.worktree('T-3', 'app'), edit.relock);
    expect(await project.resume('T-3')).toMatchObject({ state: 'done' });
    await w.sh(w.root, `git clone --quiet app fresh; cd fresh; ${manager ? `${w.program} install;` : ''} ${validate}`);
    expect(w.git('app', 'grep', '--count', '-i', 'two')).toMatch(/^app\.\w+:1/);
  },
);
