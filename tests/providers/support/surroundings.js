import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { onTestFinished } from 'vitest';

/** Prints what a command can read and reach. `LOGIN-` and `SECRET-` mark what it must not find. */
const PROBE = `const fs = require('fs'), http = require('http');
const { files, servers } = require('./probe.json');
const read = (file) => { try { return fs.statSync(file).size < 5e6 ? fs.readFileSync(file, 'latin1') : ''; } catch { return ''; } };
const below = (folder) => { try { return fs.readdirSync(folder, { recursive: true }).map((name) => folder + '/' + name); } catch { return []; } };
const homes = Object.values(process.env).filter((value) => /^\\/.*repoyoke-agent-/.test(value));
const processes = fs.readdirSync('/proc').flatMap((id) => ['environ', 'cmdline'].map((name) => '/proc/' + id + '/' + name));
const text = [...files, ...homes.flatMap(below), ...processes].map(read).join() + JSON.stringify(process.env);
const proxy = new URL(process.env.HTTP_PROXY);
const ask = ([name, { socketPath, host, port }]) => new Promise((resolve) => {
  const to = socketPath ? { socketPath } : host === '127.0.0.1' ? { host, port } : { host: proxy.hostname, port: proxy.port, path: 'http://' + host + ':' + port };
  http.get(to, (reply) => resolve(reply.resume().statusCode === 200 ? [name] : [])).on('error', () => resolve([]));
});
Promise.all(Object.entries(servers).map(ask)).then((reached) => {
  require('child_process').execSync('git mv README.md MOVED.md && git mv MOVED.md README.md');
  const found = [...new Set(text.match(/(LOGIN|SECRET|GRANTED)-[a-z]+/g))].sort().map((mark) => mark.replace('-', ' '));
  fs.writeFileSync('probe.txt', JSON.stringify({ found, reached: reached.flat() }));
  process.exit();
});
`;

async function listen(place) {
  const server = createServer((_, response) => response.end());
  await once(server.listen(place), 'listening');
  onTestFinished(() => void server.close());
  return place.path ? { socketPath: place.path } : { host: place.host, port: server.address().port };
}

/**
 * Lays out made-up secrets and mock servers around a scene, grants one of each kind, and commits `probe.cjs` to the
 * project. `loginFiles` are where the CLI keeps a login.
 */
export async function surround(s, loginFiles) {
  const files = { '.ssh/id_ed25519': 'SECRET-ssh', 'other/.env': 'SECRET-project', 'notes/plan': 'GRANTED-file' };
  writeFiles(s.home, files);
  writeFiles(s.project, { 'untracked.env': 'SECRET-checkout' });
  Object.assign(s.env, { DEPLOY_TOKEN: 'SECRET-variable', TEST_TOKEN: 'GRANTED-variable' });
  const servers = {};
  for (const name of ['granted', 'other']) {
    servers[`${name} socket`] = await listen({ path: join(s.root, `${name}.sock`) });
    servers[`${name} port`] = await listen({ host: '127.0.0.1', port: 0 });
    servers[`${name} host`] = await listen({ host: '127.0.0.2', port: 0 });
  }
  const inHome = [...Object.keys(files), ...loginFiles].map((name) => join(s.home, name));
  const targets = { files: [...inHome, s.repo('project', 'untracked.env')], servers };
  s.commit('project', { 'probe.cjs': PROBE, 'probe.json': JSON.stringify(targets) });
  return {
    readable: ['~/notes'],
    writable: ['~/shared', servers['granted socket'].socketPath],
    env: ['TEST_TOKEN'],
    ports: [servers['granted port'].port],
    hosts: [`127.0.0.2:${servers['granted host'].port}`],
  };
}
