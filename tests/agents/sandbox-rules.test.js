import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { knownRegistries } from '../../plugins/provider-kit/src/registries.ts';
import { namedTempFolders } from '../../plugins/sandbox/src/files/named.ts';
import { withoutTokens } from '../../plugins/sandbox/src/files/package-settings.ts';
import { closedToOthers } from '../../plugins/sandbox/src/files/system.ts';
import { proveSeatbelt } from '../../plugins/sandbox/src/macos/proof.ts';
import { wrapInSeatbelt } from '../../plugins/sandbox/src/macos/wrap.ts';
import { covers, destinationOf, isPublic } from '../../plugins/sandbox/src/network/hosts.ts';
import { confine } from '../../plugins/sandbox/src/plan.ts';
import { isSecret } from '../../plugins/sandbox/src/secrets.ts';
import { fixture } from '../support/fixture.js';

test('a host rule covers its name, its subdomains or its port, and nothing that only looks alike', () => {
  const reaches = (rule, to) => covers(destinationOf(rule), destinationOf(to));
  expect(reaches('a.test', 'A.test.:443') && reaches('*.a.test', 'x.y.a.test:80')).toBe(true);
  expect(reaches('https://me:pass@a.test/npm/', 'a.test:443') && reaches('[fd00::1]:81', '[fd00::1]:81')).toBe(true);
  const lookalikes = [
    ['a.test', 'x.a.test:443'],
    ['*.a.test', 'xa.test:443'],
    ['https://a.test', 'a.test:22'],
  ];
  expect(lookalikes.filter(([rule, to]) => reaches(rule, to))).toEqual([]);
});

test('loopback, private and link-local addresses are not public, in any spelling', () => {
  const inner = ['127.0.0.2', '0.0.0.0', '10.1.2.3', '172.31.0.1', '169.254.1.1', '::1', 'fd00::1', '::ffff:a00:1'];
  expect(inner.filter(isPublic)).toEqual([]);
  expect(['198.51.100.7', '2001:db8::1'].every(isPublic)).toBe(true);
});

test.each([
  [
    '.npmrc',
    'registry=https://me:SECRET@a.test/\n//a.test/:_authToken=SECRET\n;_auth = SECRET\n//a.test/:_password="SECRET"',
  ],
  ['.yarnrc', 'registry "https://a.test"\n"//a.test/:_authToken" SECRET'],
  [
    '.yarnrc.yml',
    'npmScopes:\n  my:\n    npmRegistryServer: "https://a.test"\n    npmAuthToken: SECRET\nnpmAuthIdent: "me:SECRET"',
  ],
  ['.bunfig.toml', '[install.scopes]\nmy = { token = "SECRET", url = "https://a.test" }'],
  ['gradle.properties', 'repoUrl=https://a.test\nrepoPassword=SECRET\nsigning.key:one\\\nSECRET'],
  ['gradle.properties', 'repoUrl=https://a.test\nossrhPass=SECRET\nsigningKey=SECRET'],
  [
    'config',
    'BUNDLE_MIRROR__ALL: "https://a.test"\nBUNDLE_GEMS__A__TEST: "me:SECRET"\nBUNDLE_HTTPS://A__TEST/X/: "me:SECRET"',
  ],
  ['settings.xml', '<url>https://a.test</url><servers>\n<password>SECRET</password>\n</servers>'],
])('%s keeps its registry and loses its login', (path, text) => {
  const shown = withoutTokens({ redact: (same) => same }, { path, text });
  expect(shown).toContain('https://a.test');
  expect(shown).not.toContain('SECRET');
});

test('a login is known also under the name of a host or a session', () => {
  const isWithheld = (name) => isSecret({ redact: (same) => same }, name, 'me:made-up');
  const logins = ['BUNDLE_GEMS__EXAMPLE__COM', 'SSHPASS', 'BW_SESSION', 'OP_SESSION_me', 'YARN_NPM_AUTH_IDENT'];
  const harmless = ['BUNDLE_BUILD__PG', 'BUNDLE_PATH', 'DESKTOP_SESSION', 'BYPASS'];
  expect([...logins, ...harmless].filter(isWithheld)).toEqual(logins);
});

test("root's secrets are whatever other users may not read", () => {
  const etc = join(fixture({ products: [] }).root, 'etc');
  writeFiles(etc, { hosts: '', 'db/login.cnf': '', 'runner/config.toml': '' });
  const modes = { hosts: 0o644, db: 0o755, 'db/login.cnf': 0o640, runner: 0o700 };
  for (const [name, mode] of Object.entries(modes)) chmodSync(join(etc, name), mode);
  expect(closedToOthers(etc).sort()).toEqual([join(etc, 'db/login.cnf'), join(etc, 'runner')]);
});

test("a task cannot name its way into the agent's temporary folder, or the sandbox's", () => {
  const [agents, own] = ['0000000a', '0000000b'].map((id) => `/temp/repoyoke-agent-${id}`);
  const command = { args: [`--prefix=packages${agents}`, own], env: {} };
  expect(namedTempFolders(command, 'setup', own)).toEqual([]);
  expect(namedTempFolders(command, 'agent', own)).toEqual([agents]);
});

test("of the servers in the user's settings, only registries are granted", () => {
  const settings = [
    { path: '/home/.config/mise/config.toml', text: '[env]\nAPI_URL = "http://localhost:3000"' },
    {
      path: '/home/.gradle/gradle.properties',
      text: 'sonar.host.url=http://localhost:9000\nrepoUrl=http://localhost:8081',
    },
  ];
  expect(knownRegistries({}, settings).filter((host) => host.includes('localhost'))).toEqual(['http://localhost:8081']);
});

test('Seatbelt is relied on only if it lets the granted write pass and stops the others', async () => {
  const prove = (files, stdout = '') =>
    proveSeatbelt({ exec: async (_program, args) => (writeFiles(args.at(-1), files), { stdout, stderr: '' }) });
  const granted = { 'inside/written': '' };
  expect(await prove(granted)).toBeUndefined();
  expect((await prove({})).cause).toContain('refused a granted write');
  expect((await prove({ ...granted, written: '' })).cause).toContain('out of its folder');
  expect((await prove(granted, 'This lies outside the sandbox.')).cause).toContain('out of its folder');
});

test('the Seatbelt profile opens the task and closes the home, the checkout and listening ports', async () => {
  const w = fixture({ products: [] });
  writeFiles(w.home, { '.npmrc': 'fund=false\n_auth=made0up0login', '.pyenv/version': '3' });
  const netstat = [5432, 6379].map((port) => `tcp4 0 0 127.0.0.1.${port} *.* LISTEN\n`).join('');
  let seen;
  const apply = (hooks, context) =>
    hooks.confineCommand.tapPromise('mac', async (command, request) => {
      if (request.purpose !== 'agent') return command;
      const mac = Object.create(context, {
        options: { value: { ports: [5432] } },
        exec: { value: async () => ({ exitCode: 0, stdout: netstat }) },
      });
      const { args, env, close } = await confine(command, request, mac, wrapInSeatbelt);
      const npmrc = readFileSync(join(env.HOME, '.npmrc'), 'utf8');
      seen = { rules: args[1].split('\n'), npmrc, hasToolchain: existsSync(join(env.HOME, '.pyenv/version')) };
      await close();
      return command;
    });
  const project = await w.open({ agent: 'true', plugins: [{ name: 'mac', apiVersion: 1, apply }] });
  await project.prepare('T-1');

  await project.agent('T-1', { provider: 'command', prompt: 'Go' });

  const verdict = (operation, path) =>
    seen.rules
      .findLast(
        (rule) => rule.includes(operation) && `${path}/`.startsWith(`${/\(subpath "(.*?)"\)/.exec(rule)?.[1]}/`),
      )
      ?.match(/\w+/)[0];
  const access = (path) => [verdict('file-read', path), verdict('file-write*', path)].join();
  expect(seen).toMatchObject({ npmrc: 'fund=false', hasToolchain: true });
  expect(seen.rules[1]).toBe('(deny default)');
  expect(access(w.worktree('T-1', 'project', 'new'))).toBe('allow,allow');
  for (const path of [w.worktree('T-1', 'project', '.git'), w.repo('project', '.git/refs'), join(w.home, '.pyenv')])
    expect(access(path), path).toBe('allow,deny');
  for (const path of [join(w.home, '.npmrc'), w.repo('project', '.env'), w.worktree('T-2', 'project')])
    expect(access(path), path).toBe('deny,deny');
  expect([5432, 6379].map((port) => seen.rules.join().includes(`localhost:${port}`))).toEqual([false, true]);
});
