import { createHash, generateKeyPairSync } from 'node:crypto';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { search, suspectsAmong } from '../../plugins/guard-secrets/src/search.ts';
import { agentFlags, fixture } from '../support/fixture.js';
import { act, AGENT, idsOf, outcome, pair, read } from './support.js';

/** Made up, and put together here so that no scanner takes this file for a leak. */
const random = (length, seed = '') =>
  createHash('sha512').update(seed).digest('base64').replaceAll(/\W/g, '').slice(0, length);
const GITHUB = `ghp_${random(36)}`;
const KEY = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' });

test.each([
  ['a.js', `const t = '${GITHUB}';`],
  ['tests/a.test.js', `${GITHUB} // secretlint-disable-line`],
  ['a.py', `sk_live_${random(30)}`],
  ['a.ini', `aws_secret_access_key = ${random(40)}`],
  ['a.yml', `url: postgres://app:${random(20)}@db.acme.invalid/app`],
  ['deploy/id.pem', KEY],
  ['account.json', JSON.stringify({ private_key: KEY })],
])('a secret is found in %s', (path, content) => {
  expect(search(path, content, [])).toHaveLength(1);
});

test.each([
  ['a.js', `ghp_${'x'.repeat(36)} ghp_0123456789abcdefghijklmnopqrstuvwxyz xoxb-your-bot-token xoxb-1234-abcd`],
  ['a.js', `sk_test_${random(30)} pk_live_${random(30)} AKIA${'IOSFODNN7EXAMPLE'}`],
  ['a.yml', `postgres://app:${random(20)}@db:5432/app redis://:\${PASSWORD_1234}@cache.acme.invalid`],
  ['tests/fixtures/server.key', KEY],
  ['a.js', "pem.startsWith('-----BEGIN PRIVATE KEY-----'); const token = getToken(42);"],
])('placeholders and test keys in %s raise nothing', (path, content) => {
  expect(search(path, content, [])).toEqual([]);
});

test('a known value that only fills a setting is not looked for', () => {
  const fillers = ['postgres', 'changethis', 'your-api-key-here', 'dev-secret-key', 'password123', '<token here>'];
  expect(suspectsAmong(fillers.map((value) => ({ name: 'A', value })))).toEqual([]);
});

test('secrets of the environment and of included files block in any repo and file, and show nowhere', async () => {
  const [included, variable, tracked] = ['a', 'b', 'c'].map((seed) => random(20, seed));
  const ws = pair({ files: { '.worktreeinclude': '.env\n', 'sample.txt': tracked } });
  writeFiles(ws.repo('app1'), {
    '.env': `export STRIPE_SECRET_KEY="${included}"\nOLD_TOKEN=${tracked}\nPORT=30001234\n`,
  });
  const agent = `. ../app1/.env; printf 'a\\n%s\\n' "$STRIPE_SECRET_KEY" > a.js; printf '\\0%s' "$MY_TOKEN" > ../app1/b.bin
    { head -c 9000000 /dev/zero; echo "$MY_TOKEN"; } > large.bin; echo ${GITHUB} > c.js
    echo "$OLD_TOKEN $PORT" > fine.js; echo "I used $STRIPE_SECRET_KEY"`;
  const events = [];
  const { project, report } = await act(ws, agent, 'T', {
    env: { MY_TOKEN: variable },
    onProgress: (event) => events.push(event),
  });

  expect(Object.fromEntries(report.findings.map(({ id, message }) => [id, message]))).toEqual({
    'a.js': 'Holds the value of STRIPE_SECRET_KEY in .env on line 2',
    'app1:b.bin': 'Holds the value of MY_TOKEN on line 1',
    'large.bin': 'Holds the value of MY_TOKEN',
    'c.js': 'Holds a token (github) on line 1',
  });
  const shown = JSON.stringify([report, events, Object.values(report.records).map(read)]);
  for (const secret of [included, variable, GITHUB]) expect(shown).not.toContain(secret);

  await project.revert('T', ['a.js', 'app1:b.bin', 'large.bin']);
  await project.accept('T', ['c.js']);
  expect(idsOf(await outcome(project.check('T')))).toEqual([]);
});

test('a secret that is reverted still blocks while an unpushed commit holds it', async () => {
  const ws = pair();
  const project = await ws.open();
  await project.prepare('T');
  const tree = ws.worktree('T', 'app1');
  ws.commit(tree, { 'a.js': GITHUB });
  ws.commit(tree, { 'b.js': 'work\n' });
  expect(idsOf(await outcome(project.check('T')))).toEqual(['app1:a.js']);
  await project.revert('T', ['app1:a.js']);

  const { findings } = await outcome(project.commit('T'));
  expect(findings).toMatchObject([{ id: 'app1:commits', message: expect.stringContaining('line 1 in a.js') }]);
  ws.git(tree, 'reset', '--quiet', /git reset (\w+)/.exec(findings[0].message)[1]);
  await project.resume('T');
  expect(ws.git('app1', 'log', '--patch', 'main')).not.toContain(GITHUB);
  expect(ws.git('app1', 'show', 'main:b.js')).toBe('work');
});

test('a secret in the prompt or the message reaches the agent, and no commit', async () => {
  const ws = fixture({ products: [], config: { records: 'tasks' } });
  const [named, ofMessage] = [random(14, 'named'), random(14, 'message')];
  const project = await ws.open({ agent: `grep -q ${named} && date > "$REPOYOKE_TASK"; echo "Used ${named}"` });

  await project.run('A', { ...AGENT, prompt: `Set API_SECRET=${named} with ${GITHUB}\n\n${KEY}` });
  await project.run('B', { ...AGENT, prompt: `The password is ${named}.`, message: `Use DB_PASS=${ofMessage}` });

  const history = ws.git('project', 'log', '--patch');
  expect(history).toContain('Set API_SECRET=[redacted] with [redacted]');
  for (const secret of [named, ofMessage, GITHUB, KEY.split('\n')[2]]) expect(history).not.toContain(secret);
});

test('neither DEBUG=* nor --verbose nor an error prints a secret', async () => {
  const ws = fixture({ products: [] });
  const env = { DEBUG: '*', API_KEY: random(20) };
  const run = await ws.cli(['run', 'T', '--verbose', ...agentFlags('echo "$API_KEY"; date > a')], { env });
  const mistyped = await ws.cli(['status', '--verbose', `--${env.API_KEY}`], { env });

  expect([run.code, mistyped.code]).toEqual([0, 2]);
  expect(JSON.stringify([run, mistyped])).not.toContain(env.API_KEY);
});
