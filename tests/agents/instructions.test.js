import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { standIns } from './stand-in.js';

test("the products' instruction files follow the prompt, unless the plugin is off", async () => {
  const files = {
    project: { 'AGENTS.md': 'Project rule' },
    app1: { 'AGENTS.md': '\ufeffOne\r\nTwo\r\n', 'CLAUDE.md': 'Three' },
  };
  const w = standIns({ files });

  const on = await w.agent('codex');
  const off = await w.agent('codex', { plugins: ['instructions=false'] });

  expect(on.stdin).toMatch(/^Do the task.*app1:AGENTS\.md\n\nOne\nTwo\n.*app1:CLAUDE\.md\n\nThree\n$/s);
  expect(on.stdin).not.toContain('Project rule');
  expect(off.stdin).not.toContain('Three');
});

test('a link out of the worktree is not followed, one within counts once, and a long file is only named', async () => {
  const files = { app1: { 'AGENTS.md': 'Shared rule' }, app2: { 'CLAUDE.md': 'Long rule. '.repeat(10_000) } };
  const w = standIns({ products: ['app1', 'app2'], files });
  writeFiles(w.home, { secret: 'Private text' });
  for (const [repo, name, target] of [
    ['app1', 'CLAUDE.md', 'AGENTS.md'],
    ['app2', 'AGENTS.md', join(w.home, 'secret')],
  ]) {
    symlinkSync(target, w.repo(repo, name));
    w.git(repo, 'add', name);
    w.git(repo, 'commit', '--message', 'Link');
  }

  const { stdin, report } = await w.agent('codex');

  expect(stdin.match(/Shared rule/g)).toHaveLength(1);
  expect(stdin).not.toMatch(/Private text|Long rule/);
  expect(stdin).toContain(w.worktree('T-1', 'app2', 'CLAUDE.md'));
  expect(report.warnings.join()).toContain('app2:AGENTS.md links out');
});

test("an interactive run has the same grants, no headless flags, and the instructions by the CLI's own means", async () => {
  const w = standIns({ files: { app1: { 'AGENTS.md': 'Rule of app1' } } });
  const means = {
    claude: /--append-system-prompt-file,\S*instructions\.md/,
    codex: /developer_instructions=.*Rule of app1/,
    copilot: /COPILOT_CUSTOM_INSTRUCTIONS_DIRS/,
    opencode: /instructions\\":\[.*instructions\.md/,
    antigravity: /-i,Read \S*instructions\.md/,
  };
  for (const [provider, pattern] of Object.entries(means)) {
    const { args, env, stdin, run } = await w.agent(provider, { interactive: true, prompt: undefined });

    expect(run).toMatchObject({ interactive: true, failure: null, version: '9.8.7' });
    expect(`${args} ${JSON.stringify(env)}`).toMatch(pattern);
    expect(`${args} ${env.OPENCODE_CONFIG_CONTENT}`).toContain(w.worktree('T-1', 'app1'));
    expect(args.filter((arg) => /^(-p|exec|run|--json|--(output-)?format)$/.test(arg))).toEqual([]);
    expect(stdin).toContain('Rule of app1');
  }
});
