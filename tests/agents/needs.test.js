import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { filesUnder } from '../support/state.js';
import { LINUX, standIns } from './stand-in.js';

/** What the sandbox is asked for, when the provider has had its say. */
async function accessOf(w, provider, settings = {}) {
  let access;
  const spy = (command, request) => ((access = request.purpose === 'agent' ? request : access), command);
  const plugin = { name: 'spy', apiVersion: 1, apply: (hooks) => hooks.confineCommand.tap('spy', spy) };
  const ran = await w.agent(provider, { ...settings, plugins: [plugin] });
  return { ...ran, hosts: access.hosts, login: access.login };
}

test.runIf(LINUX)("each launch names the user's hosts and login, and none that an agent wrote", async () => {
  const w = standIns({ products: [] });
  const provider = (baseURL) =>
    JSON.stringify({ provider: { own: { options: { baseURL, apiKey: '{env:OWN_KEY}' } } } });
  const baseUrl = (url) => JSON.stringify({ env: { ANTHROPIC_BASE_URL: url } });
  writeFiles(w.home, {
    '.claude/settings.json': baseUrl('https://own.example/v1'),
    '.codex/config.toml': '[model_providers.own]\nbase_url = "https://own.example"\nenv_key = "OWN_KEY"',
    '.config/opencode/opencode.json': provider('https://own.example'),
  });
  await (await w.open()).prepare('T-1');
  writeFiles(w.worktree('T-1', 'project'), { 'opencode.json': provider('https://planted.example') });
  const env = { OWN_KEY: 'own-key-value', GH_TOKEN: 'first-token', GITHUB_TOKEN: 'second-token' };
  const expected = {
    claude: [{}, 'own.example:443', 'ANTHROPIC_API_KEY'],
    codex: [{ args: ['-c', 'model_provider=own'] }, 'own.example:443', 'OWN_KEY'],
    opencode: [{ model: 'own/model' }, 'own.example:443', 'OWN_KEY'],
    copilot: [{}, '*.githubcopilot.com', 'GH_TOKEN'],
    command: [{ run: ['agy'], hosts: ['own.example'], login: ['OWN_KEY'] }, 'own.example', 'OWN_KEY'],
  };

  for (const [name, [options, host, variable]] of Object.entries(expected)) {
    const access = await accessOf(w, name, { options, env });
    expect(access, name).toMatchObject({
      hosts: expect.arrayContaining([host]),
      login: expect.arrayContaining([variable]),
    });
    expect(`${access.hosts} ${access.run.limits} ${access.env.GITHUB_TOKEN}`).not.toMatch(/planted|no hosts|second/);
  }
  const unknown = await accessOf(w, 'opencode', { options: { model: 'unheard-of/model' } });
  expect([unknown.hosts, unknown.run.limits.join()]).toEqual([undefined, expect.stringContaining('names no hosts')]);
});

test.runIf(LINUX)(
  'only a refreshed token comes back from a throwaway home, and an older session is taken along',
  async () => {
    const w = standIns({ products: [] });
    const login = (token) => JSON.stringify({ tokens: { refresh_token: token } });
    writeFiles(w.home, {
      '.codex/auth.json': login('old'),
      '.codex/config.toml': '',
      '.codex/sessions/1/log-S.jsonl': 'Earlier',
    });
    await w.agent('codex', { plugins: ['sandbox=false'], stdout: [{ type: 'thread.started', thread_id: 'S' }] });
    const before = filesUnder(join(w.home, '.codex'));
    async function runWriting(text) {
      const script = `cd "$CODEX_HOME"; cat sessions/*/*; echo x > config.toml; echo x > AGENTS.md; echo '${text}' > auth.json`;
      writeFiles(w.root, { 'bin/codex': `#!/bin/sh\n[ "$1" = --version ] || { ${script}; }` });
      return w.agent('codex');
    }

    const emptied = await runWriting(login(''));
    expect(filesUnder(join(w.home, '.codex'))).toEqual(before);
    expect(emptied.progress).toEqual(['Earlier']);
    await runWriting(login('new'));
    expect(readFileSync(join(w.home, '.codex/auth.json'), 'utf8').trim()).toBe(login('new'));
  },
);
