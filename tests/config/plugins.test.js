import { existsSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, EDIT_ALL, failure, fixture } from '../support/fixture.js';
import { read } from '../support/state.js';

const REQUEST = { prompt: 'Do the task', provider: 'command' };
const tapping = (hook, fn, name = 'mine') => ({
  name,
  apiVersion: 1,
  apply: (hooks) => hooks[hook].tap('any label', fn),
});

test('a provider in a loose file works through --plugin, with the options of every provider', async () => {
  const w = fixture();
  writeFiles(w.root, {
    'gemini.mjs': `export default {
      name: 'gemini', apiVersion: 1, provider: { command: 'gemini' },
      apply(hooks) {
        hooks.buildProviderArgs.tap('gemini', (launch, { provider, extraRoots }) =>
          provider !== 'gemini' ? launch
            : { ...launch, args: [...launch.args, ...extraRoots.map((root) => \`--include-directories=\${root.path}\`)] });
      },
    };`,
    'bin/gemini': '#!/bin/sh\necho "$1 $MODE" > seen; shift\nfor flag do echo x > "${flag#*=}/from-gemini"; done\n',
  });
  const flags = ['--plugin', '../gemini.mjs={"args":["--yolo"],"env":{"MODE":"quiet"}}', '--provider', 'gemini'];

  const result = await w.json(['run', 'T-1', '--prompt', 'Go', ...flags], {
    env: { PATH: `${w.repo('bin')}:${w.env.PATH}` },
  });

  expect(result).toMatchObject({ code: 0, provider: 'gemini', confined: false });
  expect([read(w.project, 'seen'), read(w.repo('app2', 'from-gemini'))]).toEqual(['--yolo quiet\n', 'x\n']);
});

test.each([
  ['is missing', undefined, /there is no plugin at .*mine\.mjs/],
  ['throws on import', 'throw new Error("boom")', /mine\.mjs threw while it was loaded: boom/],
  ['is no plugin', 'export const name = "mine"', /it is not a plugin/],
  [
    'has another API version',
    'export default { name: "mine", apiVersion: 2, apply() {} }',
    /"mine" has apiVersion 2, and this repoyoke has 1/,
  ],
  ['has a name that is taken', 'export default { name: "evidence", apiVersion: 1, apply() {} }', /"evidence" is taken/],
  [
    'lacks an option',
    'export default { name: "mine", apiVersion: 1, optionsSchema: { required: ["url"] }, apply() {} }',
    /"url" is missing/,
  ],
  [
    'throws in apply',
    'export default { name: "mine", apiVersion: 1, apply(hooks) { hooks.nope.tap() } }',
    /Plugin "mine" failed in apply/,
  ],
  [
    'resolves a reserved repo',
    'export default { name: "mine", apiVersion: 1, apply: (hooks) => hooks.resolveRepos.tap("x", () => [{ name: "project", path: "." }]) }',
    /After resolveRepos: repos\[0\]\.name/,
  ],
])('a plugin that %s stops the command before anything changes', async (_name, source, message) => {
  const w = fixture({ products: [] });
  if (source) writeFiles(w.root, { 'mine.mjs': source });

  expect(await w.run('T-1', EDIT_ALL, ['--plugin', '../mine.mjs'])).toMatchObject({
    code: 2,
    error: { message: expect.stringMatching(message) },
  });
  expect(existsSync(w.base)).toBe(false);
});

test.each([
  [
    'buildProviderArgs',
    (launch) => launch.args,
    /Plugin "mine" failed in buildProviderArgs: it must return the launch/,
  ],
  ['createWorktree', () => 'yes', /Plugin "mine" failed in createWorktree: it must return true or nothing/],
  ['setupWorktree', () => Promise.reject(new Error('boom')), /Plugin "mine" failed in setupWorktree: boom/],
  ['recordEvidence', ({ publish }) => publish('../x', ''), /Plugin "mine" failed in recordEvidence/],
])('a bad tap of %s names the plugin and the hook', async (hook, fn, message) => {
  const w = fixture({ products: ['app1'] });
  const project = await w.open({ agent: 'echo x > x', plugins: [tapping(hook, fn), 'spares=false'] });

  expect((await failure(project.run('T-1', REQUEST))).message).toMatch(message);
  expect(existsSync(w.repo('project', 'x'))).toBe(false);
});

test("what a plugin's set-up writes by itself is not committed", async () => {
  const w = fixture({ products: [] });
  const plugin = tapping('setupWorktree', ({ repo }) => writeFiles(repo.path, { generated: 'x' }));

  await (await w.open({ agent: 'cp generated copy', plugins: [plugin] })).run('T-1', REQUEST);

  expect(w.git('project', 'ls-files', 'copy', 'generated')).toBe('copy');
});

test('a task keeps a guard that a flag gave it, until a flag drops it', async () => {
  const w = fixture({ products: [] });
  writeFiles(w.root, {
    'strict.mjs': `export default { name: 'strict', apiVersion: 1, apply: (hooks) => hooks.checkProtected.tap('strict',
      ({ changes, report }) => changes.forEach(({ rawPath }) => report({ rawPath, message: 'No.' }))) };`,
  });

  expect((await w.json(['run', 'T-1', ...agentFlags('echo x > x'), '--plugin', '../strict.mjs'])).code).toBe(3);
  expect(await w.json(['resume', 'T-1'])).toMatchObject({ code: 3, findings: [{ id: 'x', guard: 'strict' }] });
  expect((await w.json(['resume', 'T-1', '--plugin', '../strict.mjs=false'])).code).toBe(0);
});

test('a package from the project adds a command, and a flag wins over the config', async () => {
  const w = fixture({
    products: [],
    config: { plugins: { greeter: { greeting: 'Hello', mark: '!' }, spares: false } },
  });
  writeFiles(w.repo('project', 'node_modules/greeter'), {
    'package.json': '{ "type": "module", "exports": { "import": "./main.js" } }',
    'main.js': `export default { name: 'greeter', apiVersion: 1, optionsSchema: { type: 'object' }, apply(hooks, { options }) {
      hooks.defineCommands.tap('greeter', (commands) => [...commands, { name: 'greet', arguments: ['<who>'], summary: 'Greets', example: 'repoyoke greet you',
        run: async ({ args }) => ({ data: {}, text: options.greeting + ' ' + args[0] + options.mark }) }]);
    } };`,
  });

  expect((await w.cli(['greet', 'you', '--plugin', 'greeter={"greeting":"Hi"}'])).stdout).toBe('Hi you!');
  expect((await w.cli(['help'])).stdout).toMatch(/greet +Greets/);
  const { stdout } = await w.cli(['plugins']);
  expect(stdout).toMatch(/^greeter +on +\/.*node_modules\/greeter\/main\.js +defineCommands$/m);
  expect(stdout).toMatch(/^spares +off +built-in$/m);
});

test('the default provider is the only agent CLI on PATH', async () => {
  const w = fixture({ products: [] });
  const provider = (name) => ({ name, apiVersion: 1, provider: { command: `${name}-cli` }, apply() {} });
  const plugins = [
    provider('one'),
    provider('two'),
    ...['claude', 'codex', 'copilot', 'opencode', 'antigravity'].map((name) => `${name}=false`),
  ];
  const project = await w.open({ plugins, env: { PATH: `${w.repo('bin')}:${w.env.PATH}` } });

  writeFiles(w.root, { 'bin/two-cli': '#!/bin/sh\necho x > x\n' });
  expect((await project.run('T-1', { prompt: 'Go' })).provider).toBe('two');

  writeFiles(w.root, { 'bin/one-cli': '#!/bin/sh\n' });
  expect((await failure(project.run('T-2', { prompt: 'Go' }))).message).toBe('Several agents are at hand: one, two.');
});

test.each([
  ['never finishes', "tapAsync('mine', () => {})", 'never finished'],
  [
    'returns its findings',
    "tap('mine', ({ changes }) => changes.map(({ rawPath }) => ({ rawPath, message: 'No' })))",
    'report()',
  ],
])('a guard that %s blocks', async (_, tap, cause) => {
  const w = fixture({ products: [] });
  writeFiles(w.root, {
    'mine.mjs': `export default { name: 'mine', apiVersion: 1, apply: (hooks) => hooks.checkProtected.${tap} };`,
  });
  expect(await w.run('T-1', 'echo x > x', ['--plugin', '../mine.mjs'])).toMatchObject({
    code: 3,
    findings: [{ guard: 'mine', kind: 'crash', message: expect.stringContaining(cause) }],
  });
});

test("a plugin's timer does not keep the command alive", async () => {
  const w = fixture({ products: [] });
  writeFiles(w.root, {
    'mine.mjs': "export default { name: 'mine', apiVersion: 1, apply() { setInterval(() => {}, 1000); } };",
  });
  expect(await w.json(['status', '--plugin', '../mine.mjs'])).toMatchObject({ code: 0, tasks: [] });
});
