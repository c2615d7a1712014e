import { existsSync, symlinkSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { onlyDependenciesDiffer } from '../../plugins/guard-protected-config/src/packages/dependencies.ts';
import { sourcesIn } from '../../plugins/guard-protected-config/src/packages/sources.ts';
import { agentFlags, failure, fixture } from '../support/fixture.js';
import { act, AGENT, idsOf, outcome, pair, read } from './support.js';

const REGISTRY = 'https://packages.acme.invalid';
const NO_INSTALL = { setup: { install: false, build: false } };
const manifest = (more) => JSON.stringify({ name: 'a', ...more });
const lockfile = (resolved) =>
  JSON.stringify({ packages: { '': {}, ...(resolved && { 'node_modules/b': { resolved } }) } });
const touching = (files) => files.map((file) => `mkdir -p "$(dirname ${file})"; echo '# new' >> ${file}`).join('\n');

test("every ecosystem's manifests, lockfiles and build scripts block, but not their namesakes or ignored ones", async () => {
  const blocked =
    `pyproject.toml setup.py requirements-dev.txt uv.lock go.mod go.sum crate/Cargo.toml crate/build.rs Gemfile
    a.gemspec Gemfile.lock pom.xml app/build.gradle.kts gradlew gradle/wrapper/gradle-wrapper.properties .tool-versions
    mise.toml .nvmrc rust-toolchain.toml package-lock.json pnpm-lock.yaml yarn.lock composer.lock`.split(/\s+/);
  const harmless = ['lib/setup.py', 'crate/src/build.rs', 'gemfile/a.rb', 'Makefile', 'Cargo.lock'];
  const ws = fixture({ products: [], files: { project: { 'lib/__init__.py': '', '.gitignore': 'Cargo.lock\n' } } });
  expect(idsOf((await act(ws, touching([...blocked, ...harmless]))).report)).toEqual(blocked.toSorted());
});

test('a Makefile that a validation runs blocks, however it is reached, and a script that it runs is noted', async () => {
  const ws = pair({
    files: {
      'package.json': manifest({ scripts: { test: 'sh check.sh' } }),
      'check.sh': 'cd lib && CI=1 make test\n',
      'lib/Makefile': 'include rules/*.mk\ntest:\n\t@$(MAKE) -C ../other -f own\n',
    },
    config: { validate: ['npm test', 'make -C "$SPECDOJO_REPO_APP1"'] },
  });
  const own = ['lib/Makefile', 'lib/GNUmakefile', 'lib/rules/a.mk', 'other/own'];
  const { report } = await act(
    ws,
    touching([...own, 'docs/Makefile', 'check.sh', '../app1/Makefile', '../app1/lib/Makefile']),
  );
  expect(idsOf(report)).toEqual([...own, 'app1:Makefile'].toSorted());
  expect(report.notes).toEqual([{ path: 'check.sh', message: 'Changes a script that a validation runs' }]);
});

const PYPROJECT = '[project]\nname = "a"\n';
test.each([
  [
    'package.json',
    manifest(),
    [manifest({ dependencies: { b: '^1.2 || 2', c: 'npm:@d/e@1', f: 'workspace:*' } })],
    [
      ...['me/b', 'file:../b', '../b', 'b.tgz', `${REGISTRY}/b`, 'github:me/b'].map((b) =>
        manifest({ dependencies: { b } }),
      ),
      manifest({ scripts: { postinstall: 'a' } }),
      manifest({ files: [] }),
      '{',
    ],
  ],
  [
    'pyproject.toml',
    PYPROJECT,
    [
      `${PYPROJECT}dependencies = ["b[c]>=1; python_version < '4'"]\n[dependency-groups]\ndev = ["d"]`,
      `${PYPROJECT}dependencies = []`,
    ],
    [
      `${PYPROJECT}dependencies = ["b @ ${REGISTRY}/b.whl"]`,
      `${PYPROJECT}[tool.uv.sources]\nb = { git = "a" }`,
      `${PYPROJECT}[build-system]\nrequires = ["b"]`,
    ],
  ],
  [
    'Cargo.toml',
    '',
    ['[dependencies]\nb = "1"\n[target.\'cfg(unix)\'.dev-dependencies]\nc = { version = "1", features = ["d"] }'],
    ['[dependencies]\nb = { git = "a" }', '[dependencies.b]\npath = "../b"'],
  ],
  [
    'go.mod',
    'module a\n',
    ['module a\n\ngo 1.22\nrequire (\n\tb.invalid/c v1.2.3 // indirect\n)\n'],
    ['module a\nreplace b => ../b\n'],
  ],
  [
    'Gemfile',
    '',
    ['gem "b", "~> 1.2", require: false # why\n'],
    ['gem "b", git: "a"', 'gem "b#{`id`}"', 'gem "b"; system "a"'],
  ],
  [
    'build.gradle.kts',
    '',
    ['  testImplementation("b:c:1.2")\n  api(libs.d)'],
    ['implementation(files("b.jar"))', 'maven("a")'],
  ],
  [
    'pom.xml',
    '<a></a>',
    ['<a><dependency>\n<groupId>b</groupId><version>${b.version}</version></dependency></a>'],
    ['<a><dependency><systemPath>b</systemPath></dependency></a>'],
  ],
])('in %s, dependencies from a registry are told from all else', async (name, before, allowed, blocked) => {
  for (const after of allowed) expect(await onlyDependenciesDiffer(name, before, after), after).toBe(true);
  for (const after of blocked) expect(await onlyDependenciesDiffer(name, before, after), after).toBe(false);
});

test.each([
  [
    'package-lock.json',
    `{"packages":{"a":{"resolved":"\\u0068ttps://a.invalid/b/-/b-1.tgz","funding":{"url":"${REGISTRY}"}}}}`,
    ['https://a.invalid'],
  ],
  [
    'pnpm-lock.yaml',
    'importers:\n  p/a:\n    dependencies:\n      b: { version: "link:../b" }\n      c: { version: "link:../../../c" }',
    ['../../../c'],
  ],
  [
    'yarn.lock',
    `b@1:\n  resolved "${REGISTRY}/b/-/b-1.tgz#1"\nc@1:\n  resolved "git+ssh://a.invalid/c#1"\n`,
    [REGISTRY, 'git+ssh://a.invalid/c#1'],
  ],
  [
    'uv.lock',
    `[[package]]\nsource = { registry = "${REGISTRY}/simple" }\n[[package]]\nsource = { editable = "." }\n[[package]]\nsource = { editable = "../b" }`,
    [REGISTRY, '../b'],
  ],
  ['Gemfile.lock', `GIT\n  remote: ${REGISTRY}/b\n\nGEM\n  remote: ${REGISTRY}/\n`, [`${REGISTRY}/b`, REGISTRY]],
  ['requirements.txt', 'b==1 \\\n  --hash=sha256:0a # via c\n--extra-index-url a\n', ['--extra-index-url a']],
])('the sources of %s are read', async (name, text, expected) => {
  expect((await sourcesIn(name, text)).map(({ origin, address }) => origin ?? address)).toEqual(expected);
});

/** A repo with a workspace and one lockfile, and a task in it that has written `files`. */
async function changed(files, options = {}, plugins = {}) {
  const base = { 'package.json': manifest(), 'p/package.json': manifest(), 'package-lock.json': lockfile() };
  const ws = fixture({ products: [], files: { project: base }, config: { ...NO_INSTALL, plugins } });
  writeFiles(ws.home, { '.npmrc': `registry=${REGISTRY}/\n` });
  writeFiles(`${ws.root}/edits`, files);
  const project = await ws.open({ agent: `cat > ${ws.root}/prompt; cp -R ${ws.root}/edits/. .` });
  return { ws, project, report: await outcome(project.run('T', { ...AGENT, merge: false, ...options })) };
}

const ADDED = {
  'p/package.json': manifest({ dependencies: { b: '1' } }),
  'package-lock.json': lockfile(`${REGISTRY}/b/-/b-1.tgz`),
};

test('a manifest and its lockfile are accepted together', async () => {
  const { project, report } = await changed({ ...ADDED, 'go.mod': '' });
  expect(idsOf(report)).toEqual(['go.mod', 'p/package.json', 'package-lock.json']);
  expect(idsOf(await project.accept('T', ['p/package.json']))).toEqual(['go.mod']);
});

test('reverting a manifest leaves no change in its lockfile, even one that was allowed', async () => {
  const withScript = manifest({ dependencies: { b: '1' }, scripts: { prepare: 'a' } });
  const policy = { 'guard-protected-config': { dependencies: 'allow' } };
  const { project, report } = await changed({ ...ADDED, 'p/package.json': withScript }, {}, policy);
  expect(idsOf(report)).toEqual(['p/package.json']);
  expect((await project.revert('T', ['p/package.json'])).changes).toEqual([]);
});

test("a manifest that is linked, or that is an agent's setting, is not allowed as dependencies are", async () => {
  const ws = fixture({ products: [], files: { project: { '.opencode/package.json': manifest(), 'py.toml': '' } } });
  symlinkSync('py.toml', ws.repo('project', 'pyproject.toml'));
  ws.git('project', 'add', '.');
  ws.git('project', 'commit', '-m', 'Link');
  const agent = `echo '${ADDED['p/package.json']}' > .opencode/package.json; echo '[build-system]' > py.toml`;
  const report = await outcome((await ws.open({ agent })).run('T', { ...AGENT, allowDependencies: true }));
  expect(idsOf(report)).toEqual(['.opencode/package.json', 'py.toml']);
});

test('allowed dependencies pass in every later command, but only from a configured registry', async () => {
  const { ws, report } = await changed(ADDED, { allowDependencies: true });
  expect([report.step, read(`${ws.root}/prompt`)]).toEqual(['merge', expect.stringContaining('You may add')]);
  expect(read(report.records.result)).toContain('Allowed for this task: dependencies');

  writeFiles(ws.worktree('T', 'project'), { 'package-lock.json': lockfile('https://other.invalid/b/-/b-1.tgz') });
  expect((await outcome((await ws.open()).check('T'))).findings).toMatchObject([
    { id: 'package-lock.json', message: expect.stringContaining('registry: https://other.invalid') },
  ]);
});

test("--allow adds to the config's policy, takes a manifest's lockfile along, and the prompt states it all", async () => {
  const { ws, project } = await changed(
    { ...ADDED, '.npmrc': '' },
    {},
    { 'guard-protected-config': { allow: ['.npmrc'], protect: ['infra/**'] } },
  );
  expect((await failure(project.resume('T', { allow: ['ap1:a'] }))).kind).toBe('usage');
  const inside = await ws.open({ env: { REPOYOKE_TASK: 'T' } });
  expect((await failure(inside.resume('T', { allow: ['**'] }))).kind).toBe('refused');

  const { code } = await ws.json([
    'resume',
    'T',
    '--allow',
    '*/package.json',
    ...agentFlags(`cat > ${ws.root}/prompt`),
  ]);
  await project.merge('T');
  expect([code, existsSync(ws.repo('project', '.npmrc'))]).toEqual([0, true]);
  expect(read(`${ws.root}/prompt`)).toMatch(/So are: `infra\/\*\*`[^]*freely.*: `\.npmrc`, `\*\/package\.json`/);
});
