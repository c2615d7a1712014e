import { expect, test } from 'vitest';
import { redact, secretsIn } from '../../core/src/support/redact.ts';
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
  expect(redact('\x1b[31mValue\x1b[m-12345', [SECRET])).toBe('[redacted]');
  expect(cutShort(`curl -u ${SECRET}`, 15)).toBe('curl -u …');
});

test('a name that only sounds secret hides nothing', () => {
  expect(secretsIn({ GOPRIVATE: 'example.com/acme', TOKEN_FILE: '/run/secrets/token' })).toEqual([]);
});
