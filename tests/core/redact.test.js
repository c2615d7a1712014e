import { expect, test } from 'vitest';
import { secretsIn, secretsInFile } from '../../core/src/support/known-secrets.ts';
import { redact } from '../../core/src/support/redact.ts';
import { cutShort } from '../../core/src/support/text.ts';

const SECRET = 'Value-12345';

test.each([
  [['--verbose', '--api-key', SECRET]],
  [[`--api-key=${SECRET}`]],
  [[`{"token":"${SECRET}"}`]],
  [{ HEADERS: `Authorization: Bearer ${SECRET}` }],
  [`API_TOKEN=${SECRET} ./agent.sh`],
])('the secret in %j is found', (options) => {
  expect(redact(`saw ${SECRET}.`, secretsIn({ options }))).toBe('saw [redacted].');
});

test('a password that is a plain word is hidden as a value, and left alone in prose and paths', () => {
  const hide = (text) => redact(text, secretsIn({ POSTGRES_PASSWORD: 'postgres' }));
  for (const text of ['postgres', 'PASS=postgres psql', '{"pass": "postgres"}', 'pass: postgres', 'db --pass postgres'])
    expect(hide(text)).toBe(text.replace('postgres', '[redacted]'));
  for (const text of [
    'Upgrade the postgres driver',
    'postgres is slow',
    'api:postgres/package.json',
    'api:postgres.ts',
  ])
    expect(hide(text)).toBe(text);
});

test('neither a colour code nor a cut lets a secret through', () => {
  expect(redact('\x1b[31mValue\x1b[m-12345', [{ value: SECRET }])).toBe('[redacted]');
  expect(cutShort(`curl -u ${SECRET}`, 15)).toBe('curl -u …');
});

test('a name that only sounds secret hides nothing', () => {
  expect(secretsIn({ GOPRIVATE: 'example.com/acme', TOKEN_FILE: '/run/secrets/token' })).toEqual([]);
});

test.each([
  'Set DB_PASSWORD=§ and go on',
  'export API_KEY="§"',
  'tool --token § -v',
  '{"client_secret": "§"}',
  'The password is §, I think',
  'Authorization: Bearer §',
  '-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----',
])('an unknown value is hidden in %j, and hiding it again changes nothing', (template) => {
  const hidden = redact(template.replace('§', SECRET), []);
  expect([hidden, redact(hidden, [])]).toEqual(Array(2).fill(template.replace('§', '[redacted]')));
});

test.each([
  'SyntaxError: Unexpected token: identifier',
  'const token = getToken(1); login(password=password, token=self.token)',
  'TOKEN=$(gh auth token) MAX_TOKENS=4096 SORT_KEY=name PASSWORD=${OTHER} <li key={item1.id}>',
  'Rename the secret to apiKey2; the token is optional',
])('code and prose stay as they are: %j', (text) => {
  expect(redact(text, [])).toBe(text);
});

test.each([
  `export A_TOKEN="${SECRET}" # why\nPORT=12345678\nNEXT_PUBLIC_API_KEY=for-anyone-1`,
  `db:\n  password: ${SECRET}\n  host: db.invalid`,
  `//host.invalid/:_authToken=${SECRET}`,
  `machine a.invalid\n  login me\n  password ${SECRET}\n# password authentication`,
  `module.exports = { secret: process.env.SECRET, token: '${SECRET}' };`,
  `URL=postgres://app:${SECRET}@db/app`,
])('the file %j holds one secret', (content) => {
  expect([...new Set(secretsInFile(content).map(({ value }) => value))]).toEqual([SECRET]);
});
