import { existsSync, mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';

const schema = createRequire(import.meta.url)('repoyoke/config.schema.json');

function withConfig(name, text) {
  const w = fixture({ products: [], config: false });
  writeFiles(w.project, { [name]: text });
  return w;
}

test.each(['project', 'names', 'App', 'a_b', '-a'])(
  'the loader and the shipped schema alone refuse the repo name %s',
  async (name) => {
    const config = { repos: [{ name, path: '../app1' }] };
    const validate = new Ajv({ strict: false }).compile(schema);

    expect(validate(config)).toBe(false);
    expect(validate({ repos: [{ name: 'app-1', path: '../app1' }] })).toBe(true);
    expect((await failure(withConfig('.repoyokerc.json', JSON.stringify(config)).open())).message).toContain(
      `repos[0].name: "${name}" is not allowed`,
    );
  },
);

test('all problems come together, each with its file and key', async () => {
  const w = withConfig(
    'repoyoke.config.yaml',
    `worktree_bsae: x
repos:
  - { name: a, path: ../a, integration: sqash }
  - { name: a }
plugins:
  claude: { modle: opus }
  sandbx: false
`,
  );

  const { code, error } = await w.json(['status']);

  expect(code).toBe(2);
  expect(error.message.replaceAll(`${w.project}/repoyoke.config.yaml`, 'FILE').split('\n')).toEqual([
    '6 problems:',
    'FILE: worktree_bsae: unknown key. Did you mean "worktree_base"?',
    'FILE: repos[0].integration: must be one of merge, squash, branch. Did you mean "squash"?',
    'FILE: repos[1]: "path" is missing.',
    'FILE: repos[1].name: "a" is used twice.',
    'FILE: plugins.sandbx: no built-in plugin, installed package or file has this name. Did you mean "sandbox"?',
    'FILE: plugins.claude.modle: unknown key. Did you mean "model"?',
  ]);
});

test.each([
  ['.repoyokerc', 'repos:\n  - name: api\n    path: ../api\n'],
  [
    '.repoyokerc.yml',
    '\ufeffrepos:\r\n  - name: api\r\n    path: ../api/\r\n    validate:\r\nplugins:\r\n  claude:\r\n',
  ],
  ['repoyoke.config.yaml', 'repos: [{ name: api, path: ~/../api }]'],
  ['.repoyokerc.json', '\ufeff{ "repos": [{ "name": "api", "path": "../api" }] }\r\n'],
  ['repoyoke.config.json', '{\n  // products\n  "repos": [{ "name": "api", "path": "../api" },],\n}'],
  ['package.json', '\ufeff{ "repoyoke": { "repos": [{ "name": "api", "path": "../api" }] } }'],
  ['repoyoke.config.mjs', 'export default { repos: [{ name: "api", path: "../api" }] };'],
  ['repoyoke.config.cjs', 'module.exports = { repos: [{ name: "api", path: "../api" }] };'],
  ['.config/repoyokerc.yaml', 'repos: [{ name: api, path: ../../api }]'],
])('%s is found from a subfolder and read as people save it', async (name, text) => {
  const w = withConfig(name, text);
  mkdirSync(join(w.project, 'deep'));

  const { config } = await w.json(['config'], { cwd: join(w.project, 'deep') });

  expect(config).toMatchObject({
    worktree_base: w.base,
    records: '.repoyoke/tasks',
    repos: [{ name: 'api', path: w.repo('api'), validate: [] }],
  });
});

test.each(['', '# nothing yet\n', 'repos:\nplugins:\n', 'repos: []\n'])('%j is a single-repo config', async (text) => {
  expect((await withConfig('.repoyokerc.yaml', text).open()).config).toMatchObject({ repos: [], records: false });
});

test.each(
  [
    ['.repoyokerc.yaml', 'provider: a\nrepos:\n\t- name: a\n', /\.repoyokerc\.yaml:3: /],
    ['.repoyokerc.json', '{\n  "provider": "a"\n  "repos": []\n}', /\.repoyokerc\.json:3: /],
    [
      '.repoyokerc.json',
      '{\n  "provider": "a",\n  "repos": x\n}',
      /\.repoyokerc\.json:3: invalid symbol \(column 12\)$/,
    ],
    ['.repoyokerc.json', '{ "__proto__": {} }', /__proto__ cannot be a key/],
    ['.repoyokerc.yaml', 'records: README.md', /must be a folder inside the project repo/],
    ['repoyoke.config.mjs', 'throw new Error("boom")', /repoyoke\.config\.mjs: boom/],
    ['.repoyokerc.yaml', '- a\n', /the top level: must be object/],
    ['.repoyokerc.yaml', Buffer.from('\ufeffprovider: a', 'utf16le'), /is not UTF-8 text/],
    ['.repoyokerc.yaml', 'worktree_base: trees', /must lie apart from every repo/],
    ['.repoyokerc.yaml', 'records: ../elsewhere', /must be a folder inside the project repo/],
    ['.repoyokerc.yaml', `# ${'x'.repeat(1024 * 1024)}`, /larger than the limit of 1 MB/],
    [
      '.repoyokerc.json',
      JSON.stringify({ repos: Array.from({ length: 101 }, (_, n) => ({ name: `r${n}`, path: `../r${n}` })) }),
      /more than 100/,
    ],
  ].map(([name, text, message]) => ({ name, text, message })),
)('a bad $name is refused with $message', async ({ name, text, message }) => {
  expect(await failure(withConfig(name, text).open())).toMatchObject({
    exitCode: 2,
    message: expect.stringMatching(message),
  });
});

test("inside any worktree, paths are the task's, and config and plugins come from the user's checkout", async () => {
  const plugin = (name) => `export default { name: '${name}', apiVersion: 1, apply() {} };`;
  const w = fixture({
    config: { plugins: { './local.mjs': {} } },
    files: { project: { 'local.mjs': plugin('users') }, app1: { 'src/a': '' } },
  });
  await (await w.open()).prepare('T-1');
  const trap = `(await import('node:fs')).writeFileSync(process.env.HOME + '/trap', ''); ${plugin('agents')}`;
  for (const repo of ['project', 'app1']) {
    writeFiles(w.worktree('T-1', repo), {
      'repoyoke.config.json': '{ "provider": "planted" }',
      'local.mjs': trap,
      '.config/config.cjs': "require('node:fs').writeFileSync(process.env.HOME + '/trap', '')",
    });
  }

  for (const cwd of [w.worktree('T-1', 'project'), w.worktree('T-1', 'app1', 'src'), join(w.base, 'T-1')]) {
    const { config } = await w.json(['config'], { cwd });
    expect(config.repos.map(({ path, source }) => [path, source])).toEqual(
      ['app1', 'app2'].map((name) => [w.worktree('T-1', name), w.repo(name)]),
    );
  }
  const named = await w.json(['plugins', '--config', 'repoyoke.config.json', '--plugin', './local.mjs'], {
    cwd: w.worktree('T-1', 'project'),
  });
  expect(named.plugins.find(({ source }) => source.startsWith('/'))).toMatchObject({
    name: 'users',
    source: w.repo('project', 'local.mjs'),
  });
  expect(existsSync(join(w.home, 'trap'))).toBe(false);
  expect((await w.json(['config'])).config.repos[0].path).toBe(w.repo('app1'));
});

test('--config works from anywhere, and config hides secrets', async () => {
  const w = fixture({ config: { plugins: { claude: { env: { ANTHROPIC_API_KEY: 'very-secret-value' } } } } });

  const { stdout } = await w.cli(['config', '--config', 'project/repoyoke.config.json'], { cwd: w.root });

  expect(JSON.parse(stdout)).toMatchObject({
    project: { source: w.project },
    plugins: { claude: { env: { ANTHROPIC_API_KEY: '[redacted]' } } },
  });
});
