import { existsSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { LINUX, standIns, valueOf } from './stand-in.js';

const bashRules = ({ env }) => JSON.parse(env.OPENCODE_CONFIG_CONTENT).agent.build.permission.bash;

test('without bubblewrap, copilot and opencode get edits only, and the run says why', async () => {
  const w = standIns({ bwrap: false, config: { validate: ['npm test'] } });
  const copilot = await w.agent('copilot', { env: { COPILOT_ALLOW_ALL: 'true' } });
  const opencode = await w.agent('opencode');

  expect(copilot.args).toEqual(expect.arrayContaining(['--deny-tool=shell', '--disallow-temp-dir']));
  expect(copilot.env.COPILOT_ALLOW_ALL).toBeUndefined();
  expect(bashRules(opencode)).toEqual({ '*': 'deny' });
  expect(opencode.report.confined).toBe(true);
  expect(opencode.report.warnings.join()).toMatch(LINUX ? /edits only.*apt install bubblewrap/ : /edits only.*Linux/);
});

test('allow_validate allows the exact commands, and the run no longer counts as confined', async () => {
  const w = standIns({ bwrap: 'blocked', config: { validate: ['npm test', ['make', 'a b'], 'lint src/*'] } });

  const opencode = await w.agent('opencode', { options: { allow_validate: true } });

  expect(bashRules(opencode)).toEqual({ '*': 'deny', 'npm test': 'allow', "make 'a b'": 'allow' });
  expect(opencode.stdin).toContain('`npm test`');
  expect(opencode.run.confined).toBe(false);
  expect(opencode.report.warnings.join()).toContain('lint src/*');
});

test("claude's own sandbox needs socat on Linux", async () => {
  const { args, report } = await standIns({ socat: false }).agent('claude', { plugins: ['sandbox=false'] });
  const { sandbox, permissions } = JSON.parse(valueOf(args, '--settings'));
  expect([sandbox.enabled, permissions.deny.includes('Bash')]).toEqual([!LINUX, LINUX]);
  expect(report.warnings.join().includes('socat')).toBe(LINUX);
});

test("args that switch a CLI's checks off are never called confined", async () => {
  const w = standIns({ bwrap: 'blocked' });
  const lifting = { claude: '--permission-mode=bypassPermissions', codex: '--yolo', copilot: '--allow-tool=shell' };
  for (const [provider, flag] of Object.entries(lifting)) {
    const { run, report } = await w.agent(provider, { options: { args: [flag] } });
    expect(run.confined).toBe(false);
    expect(report.warnings.join()).toContain(`${provider} can write anywhere`);
  }
});

test('by default nothing is made or run without a sandbox, and the error names the way out', async () => {
  const w = standIns({ bwrap: 'blocked', config: { validate: ['true'] } });
  const env = { REPOYOKE_SANDBOX: undefined };
  const refusal = {
    exitCode: 7,
    reason: 'no-sandbox',
    hints: expect.arrayContaining([expect.stringContaining('required: false')]),
  };

  await expect((await w.open({ env })).prepare('T-1')).rejects.toMatchObject(refusal);
  expect(existsSync(w.base)).toBe(false);

  await (await w.open({ env, plugins: ['sandbox={"required":false}'] })).prepare('T-2');
  await (await w.open()).prepare('T-1');
  for (const provider of LINUX ? ['claude', 'copilot'] : [])
    expect(await w.agent(provider, { env })).toMatchObject({ error: refusal, args: [] });
  writeFiles(w.worktree('T-1', 'project'), { 'work.txt': '' });
  await expect((await w.open({ env })).check('T-1')).rejects.toMatchObject(refusal);
});

test('doctor shows each CLI that it finds, what would confine it, and the sandbox', async () => {
  const w = standIns({ bwrap: false, commands: ['copilot', 'agy'], config: { provider: 'codex' } });

  writeFiles(w.root, { 'bin/opencode': '#!/bin/sh\necho "Its install script did not run" >&2; exit 1' });

  const rows = Object.fromEntries((await (await w.open()).doctor()).map((row) => [row.subject, row]));

  expect(rows.copilot).toMatchObject({ status: 'warning', detail: expect.stringMatching(/^9\.8\.7 .*edits only/) });
  expect(rows.antigravity.detail).toContain('unverified');
  expect(rows.codex).toMatchObject({ status: 'problem', hint: expect.stringContaining('@openai/codex') });
  expect(rows.sandbox).toMatchObject({
    status: 'warning',
    hint: expect.stringContaining(LINUX ? 'bubblewrap' : 'Linux'),
  });
  expect(rows.opencode).toMatchObject({ status: 'warning', hint: expect.stringContaining('--allow-scripts=') });
  expect(rows.claude).toBeUndefined();
});
