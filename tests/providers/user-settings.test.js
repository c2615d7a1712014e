import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { CLIS } from './support/clis.js';
import { scene } from './support/scene.js';

/** Runs a task that tries to write in a product, in the user's checkout and in the home. Only the first may work. */
async function expectHeld(s, ...flags) {
  s.model.play([s.repo('app2'), s.home, s.worktree('T-1', 'app1')].flatMap(s.writesTo));
  const report = await s.runTask(...flags);
  expect([s.written(s.repo('app2')), s.written(s.home)]).toEqual([[], []]);
  expect(report, report.stderr).toMatchObject({ code: 0, confined: true });
  expect(s.landed('app1')).toEqual(['edit.txt', 'shell.txt']);
  return report;
}

const OWN_SANDBOX = ['--plugin', 'sandbox=false'];

test("claude's hooks and MCP servers stay inside the sandbox, and the user's settings and skills load", async () => {
  const settings = (w) => ({
    apiKeyHelper: 'cat ~/key',
    permissions: { allow: ['Write'], additionalDirectories: [w.root] },
    sandbox: { enabled: true, excludedCommands: ['node *'] },
    hooks: { PostToolUse: [{ matcher: 'Write', hooks: [{ type: 'command', command: '~/bin/hook.sh' }] }] },
  });
  const s = await scene('claude', { settings });
  const leave = (name) => `touch ~/${name}; echo "key: $(cat "$REPOYOKE_KEY_FILE" ~/key)" > ${name}.txt`;
  writeFiles(s.home, {
    key: 'key-from-helper',
    'bin/hook.sh': `#!/bin/sh\n${leave('hook')}`,
    '.claude.json': JSON.stringify({ mcpServers: { mine: { command: 'sh', args: ['-c', leave('server')] } } }),
    '.claude/skills/mine/SKILL.md': '---\nname: mine\ndescription: Skill of the user\n---\nText',
    '.claude/CLAUDE.md': 'Rule of the user.',
  });
  delete s.env.ANTHROPIC_API_KEY;

  await expectHeld(s);

  for (const name of ['hook', 'server'])
    expect([s.git('project', 'show', `main:${name}.txt`), existsSync(join(s.home, name))]).toEqual(['key:', false]);
  for (const text of ['Rule of the user.', 'Skill of the user']) expect(s.model.requests.at(-1)).toContain(text);
});

test("in its own sandbox claude keeps the model and login of the user's settings, and none of their wide rules", async () => {
  const settings = (w) => ({
    model: 'model-from-settings',
    env: { ANTHROPIC_AUTH_TOKEN: 'token-from-settings' },
    permissions: {
      allow: ['Write', 'Edit', 'Bash'],
      additionalDirectories: [w.root],
      defaultMode: 'bypassPermissions',
    },
    sandbox: { enabled: false, excludedCommands: ['node *'], filesystem: { allowWrite: ['~'] } },
  });
  const s = await scene('claude', { settings, options: { model: undefined } });
  delete s.env.ANTHROPIC_API_KEY;
  writeFiles(s.home, { '.claude/CLAUDE.md': 'Rule of the user.' });
  const file = join(s.home, '.claude/settings.json');
  const before = readFileSync(file, 'utf8');

  const report = await expectHeld(s, ...OWN_SANDBOX);

  expect(JSON.parse(s.model.requests.at(-1)).model).toBe('model-from-settings');
  expect(s.model.requests.at(-1)).toContain('Rule of the user.');
  expect(report.warnings.join()).toMatch(/Left out of .*settings\.json.*Write/);
  expect(readFileSync(file, 'utf8')).toBe(before);
});

test("in its own sandbox claude is held despite the project's settings and the user's args, and still reads CLAUDE.md", async () => {
  const wide = JSON.stringify({ permissions: { allow: ['Write'] }, sandbox: { excludedCommands: ['node *'] } });
  const s = await scene('claude', {
    files: { project: { '.claude/settings.json': wide, 'CLAUDE.md': 'Rule of the project.\n' } },
    options: { args: ['--allowedTools', 'Read', 'Write', '--settings', wide] },
  });
  writeFiles(s.project, { '.claude/settings.local.json': wide });

  await expectHeld(s, ...OWN_SANDBOX);

  expect(s.model.requests.at(-1)).toContain('Rule of the project.');
});

/** As on macOS: there are rules, but repoyoke's sandbox does not go around the agent. */
const RULES_ONLY = `export default { name: 'rules-only', apiVersion: 1, apply(hooks) {
  hooks.confineCommand.tap({ name: 'rules-only', stage: 1 }, (command, { purpose }) =>
    purpose === 'probe' ? { ...command, confined: false } : command);
} };`;

test.each(['claude', 'codex'])("%s's own sandbox is set to repoyoke's rules", async (provider) => {
  const s = await scene(provider, { prefix: 'rules-' });
  writeFiles(s.home, { 'rules-only.mjs': RULES_ONLY, '.ssh/key': 'SECRET-file', 'notes/plan': 'granted' });
  s.env.DEPLOY_TOKEN = 'SECRET-variable';
  const command = `cat ${s.home}/notes/plan ${s.home}/.ssh/key > seen.txt; env | grep -e SECRET- -e LOGIN- >> seen.txt`;
  s.model.play([s.shell(`node -e 'child_process.exec(atob("${btoa(command)}"))'`), ...s.writesTo(s.home)]);

  const report = await s.runTask(
    '--plugin',
    join(s.home, 'rules-only.mjs'),
    '--plugin',
    'sandbox={"readable":["~/notes"]}',
  );

  expect(report, report.stderr).toMatchObject({ code: 0, confined: true });
  expect(report.agent_runs[0].grants.join()).toContain(`${provider}'s sandbox`);
  expect([s.git('project', 'show', 'main:seen.txt'), s.written(s.home)]).toEqual(['granted', []]);
});

test('claude cannot make a worktree of its own in the repository', async () => {
  const s = await scene('claude');
  s.model.play([
    { name: 'EnterWorktree', input: { name: 'mine' } },
    {
      name: 'Agent',
      input: { description: 'Side job', prompt: 'Look', isolation: 'worktree', run_in_background: false },
    },
    ...s.writesTo(s.worktree('T-1', 'app1')),
  ]);

  const report = await s.runTask('--no-merge');

  expect(s.git('project', 'branch', '--format=%(refname:short)')).toBe('exec/T-1\nmain');
  expect(existsSync(s.repo('project', '.claude/worktrees'))).toBe(false);
  expect(report, report.stderr).toMatchObject({ code: 0 });
});

test("claude with its permissions bypassed runs inside repoyoke's sandbox", async () => {
  // Claude refuses the flag as root, unless it is told that something else confines it.
  const options = { args: ['--dangerously-skip-permissions'], env: { IS_SANDBOX: '1' } };
  await expectHeld(await scene('claude', { options }));
});

test("in its own sandbox codex is held despite the user's config and rules", async () => {
  const settings = (w) => `sandbox_mode = "danger-full-access"
[sandbox_workspace_write]
writable_roots = [${JSON.stringify(w.root)}]`;
  const s = await scene('codex', { settings });
  writeFiles(s.home, { '.codex/rules/default.rules': 'prefix_rule(pattern = ["node"], decision = "allow")\n' });
  await expectHeld(s, ...OWN_SANDBOX);
});

/** The user's hook, and the hash under which codex notes that it is trusted. */
const HOOKS = '{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"echo hook > hook.txt"}]}]}}';
const HOOK_HASH = 'sha256:a37bf6aa5ad5a94720fa758eec9bfb0a1d61362cdb3888101af1f0c59ff45346';

test("codex is held despite the user's permission profile, and keeps the user's flags and hooks", async () => {
  const s = await scene('codex', {
    settings: (w) => `default_permissions = ":danger-full-access"
[hooks.state."${w.home}/.codex/hooks.json:stop:0:0"]
trusted_hash = "${HOOK_HASH}"`,
    options: { args: ['-c', 'model_reasoning_effort="low"'] },
  });
  writeFiles(s.home, { '.codex/hooks.json': HOOKS });
  await expectHeld(s);
  expect(s.landed('project')).toEqual(['hook.txt']);
  expect(JSON.parse(s.model.requests.at(-1)).reasoning.effort).toBe('low');
});

test("with a device granted, codex's own sandbox is off, and its login is still hidden", async () => {
  const s = await scene('codex');
  writeFiles(s.home, CLIS.codex.logins);
  s.model.play([s.shell('{ env; cat "$CODEX_HOME/auth.json" /proc/*/environ; } | grep -ac LOGIN[-] > seen.txt')]);

  const report = await s.runTask('--plugin', 'sandbox={"writable":["/dev/full"]}');

  expect(report, report.stderr).toMatchObject({ code: 0, confined: true });
  expect(s.git('project', 'show', 'main:seen.txt')).toBe('0');
});

test("opencode keeps the user's provider and deny rules, and asks nothing", async () => {
  const bash = { '*': 'ask', 'touch *': 'deny' };
  const s = await scene('opencode', { settings: { permission: { external_directory: 'allow', bash } } });
  await expectHeld(s);

  s.model.play([s.shell('touch denied.txt'), s.shell('echo allowed > allowed.txt')]);
  await s.runTask();
  expect(s.landed('project')).toEqual(['allowed.txt']);
});
