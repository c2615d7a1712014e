import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { checkProvider, scriptedAgent, writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { filesIn, ROOT } from '../support/docs.js';
import { EDIT_ALL, fixture } from '../support/fixture.js';
import { read } from '../support/state.js';

function withExamples(options) {
  const w = fixture(options);
  writeFiles(w.repo('tools'), { ...filesIn('docs/plugins.md'), ...filesIn('docs/library.md') });
  mkdirSync(w.repo('tools', 'node_modules'));
  symlinkSync(ROOT, w.repo('tools', 'node_modules/repoyoke'));
  return w;
}

test("the provider passes the guide's own tests", () => {
  const w = withExamples({ products: [] });
  const output = execFileSync(process.execPath, ['--test-reporter=tap', 'gemini.test.mjs'], {
    cwd: w.repo('tools'),
    env: w.env,
    encoding: 'utf8',
  });
  expect(output).toContain('# pass 2');
});

test('the guard blocks a large change, and revert undoes it', async () => {
  const w = withExamples();

  const blocked = await w.run('T-1', `${EDIT_ALL}; seq 11 > ../app1/long`, [
    '--plugin',
    '../tools/small-changes.mjs={"lines":10}',
  ]);
  expect(blocked).toMatchObject({
    code: 3,
    findings: [{ id: 'app1:long', message: 'Adds 11 lines, and the limit is 10.' }],
  });

  await w.json(['revert', 'T-1', 'app1:long']);
  expect((await w.json(['resume', 'T-1'])).code).toBe(0);
  expect(existsSync(w.repo('app1', 'long'))).toBe(false);
});

test('the source of repos reads a .code-workspace file', async () => {
  const w = withExamples({
    config: { repos: [], plugins: { '../tools/code-workspace.mjs': { file: '../all.code-workspace' } } },
  });
  writeFiles(w.root, {
    'all.code-workspace': JSON.stringify({ folders: [{ path: 'project' }, { path: 'app2' }, { path: 'app1' }] }),
  });

  const { repos } = await w.run('T-1', EDIT_ALL);

  expect(repos.map(({ name }) => name)).toEqual(['project', 'app2', 'app1']);
  expect(read(w.repo('app1', 'T-1.txt'))).toBe('T-1\n');
});

test("the library's example prints what landed", () => {
  const command = JSON.parse(scriptedAgent('echo x > ../api/login.ts').slice('command='.length));
  const w = withExamples({ products: ['api'], config: { provider: 'command', plugins: { command } } });

  const output = execFileSync(process.execPath, [w.repo('tools', 'land.mjs')], {
    cwd: w.project,
    env: w.env,
    encoding: 'utf8',
  });

  expect(output).toContain(`api ${w.git('api', 'rev-parse', 'main')}\n`);
});

test.each(['claude', 'codex', 'antigravity', 'copilot', 'opencode'])(
  '%s passes the conformance check',
  async (name) => {
    expect(await checkProvider(name)).toEqual([]);
  },
);

test('the conformance check names what a careless provider gets wrong', async () => {
  const apply = (hooks) => hooks.buildProviderArgs.tap('careless', (launch) => ({ ...launch, args: ['--always'] }));

  expect(await checkProvider({ name: 'careless', apiVersion: 1, provider: {}, apply })).toEqual([
    "It must keep the user's args.",
    'It must grant every extra root.',
    'It must pass on the model.',
    "It must leave another provider's launch alone.",
  ]);
});
