import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { COMMANDS, LINUX, standIns, valueOf } from './stand-in.js';

test('each provider appends its grant to the given command and args, and takes env and model', async () => {
  const w = standIns();
  for (const [provider, command] of Object.entries(COMMANDS)) {
    const options = { command: join(w.root, 'bin', command), args: ['--mine'], env: { MINE: 'yes' }, model: 'big' };

    const { args, env, stdin, run, error } = await w.agent(provider, { options });

    expect(error, provider).toBeUndefined();
    expect([args[0], env.MINE, valueOf(args, '--model')]).toEqual(['--mine', 'yes', 'big']);
    expect(`${args} ${env.OPENCODE_CONFIG_CONTENT}`).toContain(w.worktree('T-1', 'app1'));
    expect(stdin).toContain('Do the task');
    expect(run.limits).not.toEqual([]);
  }
});

test('the version is asked for outside the task, and the scratch folder is removed', async () => {
  const w = standIns();
  const { run, env } = await w.agent('codex');
  expect(run.version).toBe('9.8.7');
  expect(w.read('version-call')).not.toContain('T-1');
  expect(existsSync(env.TMPDIR)).toBe(false);
});

// The stand-in writes to its home and kills repoyoke, which only the stand-in for bubblewrap lets it do.
test.runIf(LINUX)(
  'the scratch folder of a killed command, with its copy of a login, goes with the next command',
  async () => {
    const w = standIns();
    writeFiles(w.home, { '.copilot/config.json': '{ "token": "secret" }' });
    writeFiles(join(w.root, 'bin'), {
      copilot: '#!/bin/sh\n[ "$1" = --version ] || { echo "$COPILOT_HOME" > "$HOME/scratch"; kill -9 $(cat ~/pid); }\n',
    });
    const { child, done } = w.start(['run', 'T-1', '--provider', 'copilot', '--prompt', 'Do the task']);
    writeFiles(w.home, { pid: String(child.pid) });
    const { signal } = await done;
    const copy = join(readFileSync(join(w.home, 'scratch'), 'utf8').trim(), 'config.json');
    expect([signal, existsSync(copy)]).toEqual(['SIGKILL', true]);

    await w.cli(['release', 'T-1']);

    expect(existsSync(copy)).toBe(false);
  },
);

test('codex and opencode take flags after a subcommand that the user names', async () => {
  const w = standIns();
  const codex = await w.agent('codex', { options: { args: ['exec', '--ephemeral', '-s', 'read-only'] } });
  const opencode = await w.agent('opencode', { options: { args: ['run', '--agent=mine'] } });

  expect(codex.args.slice(0, 3)).toEqual(['exec', '--ephemeral', '-c']);
  expect(opencode.args.filter((arg) => /^(run|--agent)/.test(arg))).toEqual(['run', '--agent']);
  expect(Object.keys(JSON.parse(opencode.env.OPENCODE_CONFIG_CONTENT).agent)).toEqual(['mine']);
});

test('antigravity skips its permission prompts only inside the sandbox, and is called unverified', async () => {
  const w = standIns();
  const inside = await w.agent('antigravity');
  const outside = await w.agent('antigravity', { plugins: ['sandbox=false'] });
  const long = await w.agent('antigravity', { prompt: 'word '.repeat(40_000) });

  expect([inside.args.includes('--dangerously-skip-permissions'), inside.run.confined]).toEqual([LINUX, LINUX]);
  expect([outside.args.includes('--dangerously-skip-permissions'), outside.run.confined]).toEqual([false, false]);
  expect(valueOf(inside.args, '--add-dir')).toBe(w.worktree('T-1', 'project'));
  expect(valueOf(inside.args, '-p')).toContain('Do the task');
  expect(inside.run.limits.join()).toContain('unverified');
  expect(long.args).not.toContain('-p');
  expect(long.stdin.length).toBeGreaterThan(199_000);
});

test("in its own sandbox claude gets one --settings that holds the user's and the grant, and no key on its command line", async () => {
  const w = standIns();
  const user = {
    env: { KEY: 'secret-key' },
    model: 'mine',
    permissions: { allow: ['Edit(~/**)', 'Read'], deny: ['WebFetch'] },
  };
  writeFiles(w.home, { '.claude/settings.json': `\ufeff${JSON.stringify(user)}\r\n` });
  writeFiles(w.project, { 'extra.json': '{ "sandbox": { "enabled": false }, "theme": "dark" }' });
  const flags = ['--settings=extra.json', '--allowedTools', 'Write,Bash(git log *)', 'Edit(src/**)', '--mine'];

  const { args, env, report } = await w.agent('claude', { options: { args: flags }, plugins: ['sandbox=false'] });

  expect(args.filter((arg) => arg.startsWith('--settings'))).toHaveLength(1);
  const settings = JSON.parse(valueOf(args, '--settings'));
  expect(settings).toMatchObject({
    model: 'mine',
    theme: 'dark',
    permissions: { allow: ['Read', 'Bash'] },
    sandbox: { enabled: true, network: { allowLocalBinding: true } },
  });
  expect(settings.permissions.deny).toContain('WebFetch');
  expect(args.slice(0, 3)).toEqual(['--allowedTools=Bash(git log *)', '--allowedTools=Edit(src/**)', '--mine']);
  expect(args).toContain('--setting-sources=project,local');
  expect([env.KEY, args.join().includes('secret-key')]).toEqual(['secret-key', false]);
  expect(report.warnings.join()).toMatch(/Edit\(~\/\*\*\).*Write/);
});

test('claude loads settings that widen nothing by itself, and broken ones stop the run', async () => {
  const w = standIns();
  writeFiles(w.home, {
    '.claude/settings.json': '{ "permissions": { "allow": ["Bash(npm test)", "Edit(docs/**)"] } }',
  });
  const harmless = await w.agent('claude', { plugins: ['sandbox=false'] });
  writeFiles(w.home, { '.claude/settings.json': '{ "permissions": ' });
  const broken = await w.agent('claude');

  expect(harmless.args.join()).not.toContain('--setting-sources');
  expect(harmless.report.warnings).toEqual([]);
  expect(broken.error).toMatchObject({ kind: 'config', message: expect.stringContaining('settings.json') });
  expect(broken.args).toEqual([]);
});

test("opencode merges the user's OPENCODE_CONFIG_CONTENT, comments and all, and names it when it is broken", async () => {
  const w = standIns();
  const merged = await w.agent('opencode', {
    env: { OPENCODE_CONFIG_CONTENT: '{ /* mine */ "model": "a/b", "permission": "ask", }' },
  });
  const broken = await w.agent('opencode', { env: { OPENCODE_CONFIG_CONTENT: '{ "key": secret' } });

  expect(JSON.parse(merged.env.OPENCODE_CONFIG_CONTENT)).toMatchObject({
    model: 'a/b',
    permission: { '*': 'ask' },
    agent: { build: { permission: { external_directory: { '*': 'deny' } } } },
  });
  expect(broken.error).toMatchObject({
    kind: 'config',
    message: expect.stringMatching(/^OPENCODE_CONFIG_CONTENT(?!.*secret)/),
  });
});
