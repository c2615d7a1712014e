import { expect, onTestFinished, test } from 'vitest';
import { EDIT_ALL } from '../support/fixture.js';
import { forge, NAMES } from './forge.js';

test('a detached follow is refused in the foreground, shows as running, can be stopped, and merges', async () => {
  const hub = await forge();
  let checks = [{ name: 'test' }];
  hub.api.ci = () => checks;
  await hub.run('T-1', EDIT_ALL);
  onTestFinished(() => hub.cli(['stop', 'T-1']));
  const follow = (settings) => hub.json(['pr', 'T-1', '--follow', '--merge', '--detach'], settings);

  expect((await hub.json(['pr', 'T-1', '--detach'])).code).toBe(2);
  expect(await follow({ env: { GH_ENTERPRISE_TOKEN: 'wrong' } })).toMatchObject({ ok: false });

  expect(await follow()).toMatchObject({ code: 0, state: 'running' });
  expect(await follow()).toMatchObject({ code: 7, error: { reason: 'busy' } });
  expect((await hub.json(['stop', 'T-1'])).state).toBe('done');
  expect(await hub.json(['wait', 'T-1'])).toMatchObject({ code: 1, error: { reason: 'interrupted' } });

  await follow();
  checks = [{ name: 'test', conclusion: 'SUCCESS' }];
  expect(await hub.json(['wait', 'T-1'])).toMatchObject({ code: 0 });
  for (const name of NAMES) expect(hub.git(hub.remote(name), 'show', 'main:T-1.txt')).toBe('T-1');
});
