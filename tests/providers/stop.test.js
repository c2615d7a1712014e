import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/state.js';
import { scene } from './support/scene.js';

test.each(['claude', 'codex'])('%s, detached and then stopped, goes on in the same session', async (provider) => {
  const s = await scene(provider, { products: ['app1'] });
  const folder = s.worktree('T-1', 'app1');
  s.model.play([s.shell(`echo x > '${folder}/first.txt'; sleep 600`), s.shell('sleep 600'), s.shell('sleep 600')]);

  expect(await s.runTask('--detach')).toMatchObject({ code: 0, state: 'running' });
  await until(() => existsSync(join(folder, 'first.txt')));
  expect(await s.json(['stop', 'T-1'])).toMatchObject({ code: 0, state: 'ready', step: 'agent' });

  s.model.play([s.edit(join(folder, 'second.txt'))]);
  const { state, agent_runs: runs } = await s.json(['resume', 'T-1']);
  expect([state, s.landed('app1')]).toEqual(['done', ['first.txt', 'second.txt']]);
  expect(runs.map((run) => run.session_id)).toEqual([expect.any(String), runs[0].session_id]);
  expect(s.model.requests.join()).toContain('sleep 600');
});
