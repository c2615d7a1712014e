import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, onTestFinished, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { assertNoNetwork, scene } from './support/scene.js';

// With no login and no network, opencode only waits.
test.each(['claude', 'codex', 'copilot', 'gemini', 'qwen'])('%s that was never logged in says so', async (provider) => {
  assertNoNetwork();
  const w = fixture({ sandbox: true, products: [] });

  const report = await w.json(['run', 'T-1', '--provider', provider, '--prompt', 'Do the task', '--timeout', '2m']);

  expect(report, report.stderr).toMatchObject({ code: 4, error: { reason: 'login' } });
  expect(report.error.hints.join()).toContain(`\`${provider}`);
});

/** A company's proxy, behind which `host` hands out a new token. */
async function startLoginServer(s, host) {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(s.root, name));
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=mock -addext basicConstraints=CA:FALSE -addext'.split(
    ' ',
  );
  execFileSync('openssl', [...request, `subjectAltName=DNS:${host}`, '-keyout', key, '-out', cert], { stdio: 'pipe' });
  const tokens = {
    access_token: 'new-access',
    refresh_token: 'new-refresh',
    expires_in: 36_000,
    scope: 'user:inference',
  };
  const server = https.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, ({ url }, response) =>
    response
      .writeHead(url.endsWith('/token') ? 200 : 404, { 'content-type': 'application/json' })
      .end(JSON.stringify(tokens)),
  );
  const proxy = http.createServer().on('connect', (_, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    server.emit('connection', socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  Object.assign(s.env, {
    HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
    NODE_EXTRA_CA_CERTS: cert,
    SSL_CERT_FILE: cert,
  });
}

const expiredToken = `e30.${Buffer.from('{"exp":1}').toString('base64url')}.e30`;

const EXPIRED = {
  claude: {
    host: 'platform.claude.com',
    file: '.claude/.credentials.json',
    login: { claudeAiOauth: { accessToken: 'old', refreshToken: 'old', expiresAt: 1, scopes: ['user:inference'] } },
  },
  codex: {
    host: 'auth.openai.com',
    file: '.codex/auth.json',
    login: {
      tokens: { id_token: expiredToken, access_token: expiredToken, refresh_token: 'old', account_id: 'me' },
      last_refresh: '2020-01-01T00:00:00Z',
    },
  },
};

test.each(Object.entries(EXPIRED))(
  "%s refreshes its token, and the user's login has the new one",
  async (provider, { host, file, login }) => {
    const s = await scene(provider, { products: [] });
    await startLoginServer(s, host);
    delete s.env.ANTHROPIC_API_KEY;
    writeFiles(s.home, { [file]: JSON.stringify(login) });
    s.model.play([s.shell('echo x > shell.txt')]);

    const report = await s.runTask();

    expect(report, report.stderr).toMatchObject({ code: 0, state: 'done' });
    expect(readFileSync(join(s.home, file), 'utf8')).toContain('new-refresh');
  },
);
