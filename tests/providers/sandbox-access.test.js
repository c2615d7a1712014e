import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, onTestFinished, test } from 'vitest';
import { servePackage } from '../setup/registry.js';
import { agentFlags, fixture } from '../support/fixture.js';
import { assertNoNetwork } from './support/scene.js';
import { fileFrom } from './support/wait.js';

const SECRET = 'madeUp0Secret7391';

/** A web server that notes the last part of each address that it is asked for. */
async function mock(...address) {
  assertNoNetwork();
  const asked = [];
  const server = createServer(({ url }, response) => response.end(String(asked.push(url.split('/').at(-1)))));
  await once(server.listen(...address), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { asked, port: server.address().port };
}

/** Prints each file and variable, and calls each server, under the name that it is given. */
const PROBE = `import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
const { files, direct, proxied } = JSON.parse(readFileSync('targets.json'));
const who = process.argv[2];
const attempt = (read) => { try { return String(read()); } catch { return ''; } };
const call = (options) => new Promise((done) => get({ agent: false, ...options }, (answer) => done(answer.resume())).on('error', done));
const seen = [JSON.stringify(process.env), attempt(() => execSync('git config --list')), ...files.map((file) => attempt(() => readFileSync(file)))].join();
const leaks = seen.match(/${SECRET.slice(0, -1)}1\\w*/g)?.map((found) => found.slice(${SECRET.length}));
if (leaks) throw new Error('Leaked: ' + leaks);
for (const wanted of ['granted file', 'granted0variable', 'fund=false', 'git.example.invalid'])
  if (!seen.includes(wanted)) throw new Error('Missing: ' + wanted);
for (const target of direct) await call({ ...target, path: '/' + who });
const { hostname, port } = new URL(process.env.HTTP_PROXY);
for (const url of proxied) await call({ hostname, port, path: url + who });
`;

test('set-up, the agent, a hook and a validation get what is granted, and no secret, socket, port or host', async () => {
  const w = fixture({ sandbox: true, products: [] });
  const [openSocket, closedSocket] = ['open.sock', 'closed.sock'].map((name) => join(w.root, name));
  const abstract = `\0${w.root}`;
  const open = { port: await mock(0, '127.0.0.1'), host: await mock(0, '127.0.0.2'), socket: await mock(openSocket) };
  const closed = {
    port: await mock(0, '127.0.0.1'),
    host: await mock(0, '127.0.0.2'),
    socket: await mock(closedSocket),
    abstract: await mock(abstract),
  };
  const company = await mock(0, '127.0.0.1');
  const secrets = {
    'home/.ssh/id_ed25519': `${SECRET}ssh`,
    'home/.npmrc': `fund=false\n//npm.example.invalid/:_authToken=${SECRET}npm\n`,
    'home/.cargo/credentials.toml': `token = "${SECRET}cargo"`,
    'home/.cache/other-app/session': `${SECRET}cache`,
    'home/tool/.env': `${SECRET}toolchain`,
    'other/.env': `${SECRET}other`,
    'project/.env': `${SECRET}checkout`,
  };
  writeFiles(w.root, { ...secrets, 'granted.txt': 'granted file', 'home/tool/bin/x': '', 'home/tool/lib/x': '' });
  w.git('project', 'remote', 'add', 'origin', `https://me:${SECRET}remote@git.example.invalid/x`);
  w.git('project', 'config', 'github.token', `${SECRET}local`);
  w.git('project', 'config', '--global', 'http.extraHeader', `Authorization: Basic ${SECRET}header`);
  const targets = {
    files: [...Object.keys(secrets), 'granted.txt', 'project/.git/config'].map((name) => join(w.root, name)),
    direct: [
      ...[open.port, closed.port].map(({ port }) => ({ host: 'localhost', port })),
      { host: '127.0.0.2', port: closed.host.port },
      ...[openSocket, closedSocket, abstract].map((socketPath) => ({ socketPath })),
    ],
    proxied: [
      ...[open.host, closed.host].map(({ port }) => `http://127.0.0.2:${port}/`),
      `http://localhost:${closed.port.port}/`,
      'http://public.example.invalid/',
    ],
  };
  w.commit('project', { 'probe.mjs': PROBE, 'targets.json': JSON.stringify(targets) });
  w.configure({
    setup: { build: 'node probe.mjs set-up' },
    validate: ['node probe.mjs validation'],
    plugins: {
      sandbox: {
        readable: ['../granted.txt'],
        writable: [openSocket],
        env: ['GRANTED_*'],
        hosts: [`127.0.0.2:${open.host.port}`],
        ports: [open.port.port],
      },
    },
  });
  writeFiles(w.project, { '.git/hooks/pre-commit': '#!/bin/sh\nnode probe.mjs hook' });
  const env = {
    PATH: `${join(w.home, 'tool/bin')}:${w.env.PATH}`,
    GITHUB_TOKEN: `${SECRET}variable`,
    DATABASE_URL: `postgres://me:${SECRET}url@db.example.invalid/x`,
    SSH_AUTH_SOCK: `/${SECRET}socket`,
    GRANTED_TOKEN: 'granted0variable',
    http_proxy: `http://me:${SECRET}proxy@127.0.0.1:${company.port}`,
    no_proxy: '127.0.0.2',
  };

  const report = await w.run('T-1', 'node probe.mjs agent; echo x > work.txt', [], { env });

  expect(report, JSON.stringify(report.error)).toMatchObject({ code: 0, confined: true });
  expect(w.git('project', 'show', 'main:work.txt')).toBe('x');
  const callers = ({ asked }) => [...new Set(asked)].sort();
  for (const server of Object.values(open)) expect(callers(server)).toEqual(['agent', 'hook', 'set-up', 'validation']);
  expect(Object.values(closed).flatMap(callers)).toEqual([]);
  expect(callers(company), 'who may reach a public host').toEqual(['agent', 'set-up']);
});

test('a failed command names what it was refused, with the config line that grants it', async () => {
  const { port } = await mock(0, '127.0.0.1');
  const w = fixture({ sandbox: true, products: [] });
  const file = join(w.root, 'data/seed.sql');
  writeFiles(w.root, { 'data/seed.sql': '' });
  const script = `cat '${file}'; touch /usr/share/mine
git ls-remote http://api.example.invalid/x; git ls-remote http://127.0.0.1:${port}/x`;
  w.commit('project', { 'check.sh': script });
  w.configure({ validate: ['sh check.sh'] });

  const { error } = await w.run('T-1', 'echo x > work.txt', [], { env: { API_TOKEN: SECRET, MAX_TOKENS: '4096' } });

  expect(error.hints.flatMap((hint) => /sandbox: \{ (.*) \} \}$/.exec(hint)?.[1] ?? [])).toEqual([
    'hosts: ["api.example.invalid"]',
    `ports: [${port}]`,
    `readable: ["${file}"]`,
    'writable: ["/usr/share/mine"]',
    'env: ["API_TOKEN"]',
  ]);
});

test("the task's ports are reached from outside, and its other servers are its own", async () => {
  const { port: taken } = await mock(0, '127.0.0.1');
  const server = `const first = Number(process.env.REPOYOKE_PORT);
const serve = (port) => http.createServer((ask, answer) => ask.url === '/end' ? process.exit() : ask.pipe(answer)).listen(port, 'localhost');
serve(${taken}); serve(first + 9).on('listening', () => fs.writeFileSync('port.txt', String(first + 9)));`;
  const w = fixture({ sandbox: true, products: [], files: { project: { 'server.txt': server } } });
  const { child, done } = w.start(['run', 'T-1', ...agentFlags('node -e "$(cat server.txt)"')]);
  await fileFrom(child, w.worktree('T-1', 'project', 'port.txt'));
  const port = Number(readFileSync(w.worktree('T-1', 'project', 'port.txt'), 'utf8'));
  const body = 'x'.repeat(300_000);
  const echo = async (at) => (await fetch(`http://127.0.0.1:${at}`, { method: 'POST', body })).text();

  await expect(echo(port - 1)).rejects.toThrow('fetch failed');
  expect(await Promise.all([port, port, port].map(echo))).toEqual([body, body, body]);
  await fetch(`http://127.0.0.1:${port}/end`).catch(() => {});

  expect((await done).code).toBe(0);
});

test("a registry's token is seen while packages are fetched, and by no script", async () => {
  const w = fixture({ sandbox: true, products: [] });
  const postinstall = `cat ~/.npmrc > seen.txt; env >> seen.txt`;
  const files = await servePackage(w, { token: SECRET, postinstall });
  w.commit('project', files());
  w.configure({ validate: ['grep registry= node_modules/dep/seen.txt && ! grep -q Secret node_modules/dep/seen.txt'] });

  const report = await w.run('T-1', 'test -s node_modules/dep/seen.txt; echo x > work.txt', [], {
    env: { NPM_TOKEN: SECRET },
  });

  expect(report, JSON.stringify(report.error)).toMatchObject({ code: 0, warnings: [] });
});
