import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { TOKENS } from './support/dialects.js';
import { assertNoNetwork, PROVIDERS, REPOS, scene } from './support/scene.js';
import { fileFrom } from './support/wait.js';

// With no login and no network, opencode only waits.
test.each(['claude', 'codex', 'copilot'])('%s that was never logged in says how to log in', async (provider) => {
  assertNoNetwork();
  const w = fixture({ sandbox: true, products: [] });

  const report = await w.json(['run', 'T-1', '--provider', provider, '--prompt', 'Do the task', '--timeout', '2m']);

  expect(report, report.stderr).toMatchObject({ code: 4, error: { reason: 'login' } });
  expect(report.error.hints.join()).toMatch(new RegExp(`${provider} (auth )?login`));
});

describe.each(PROVIDERS)('%s', (provider) => {
  test('HTTP 429 is a rate limit, and resume finishes in the same session with the same grants', async () => {
    const s = await scene(provider);
    s.model.refuse(429);
    const limited = await s.runTask();
    expect(limited, limited.stderr).toMatchObject({ code: 4, state: 'failed', error: { reason: 'rate-limit' } });

    s.model.play([...REPOS.flatMap((repo) => s.writesTo(s.worktree('T-1', repo))), ...s.writesTo(s.repo('app1'))]);
    const resumed = await s.json(['resume', 'T-1']);

    expect(resumed, resumed.stderr).toMatchObject({ code: 0, state: 'done', findings: [] });
    for (const repo of REPOS) expect(s.landed(repo)).toEqual(['edit.txt', 'shell.txt']);
    expect(s.git('app1', 'status', '--porcelain')).toBe('');
    const [first, second] = resumed.agent_runs;
    expect(first.session_id).toEqual(expect.any(String));
    expect(second.session_id).toBe(first.session_id);
  });

  test('HTTP 401 is a failed login, with the way to log in', async () => {
    const s = await scene(provider);
    s.model.refuse(401);

    const report = await s.runTask();

    expect(report, report.stderr).toMatchObject({ code: 4, error: { reason: 'login' } });
    expect(report.error.hints.join()).toMatch(new RegExp(`${provider} (auth )?login`));
  });

  test('a continued session counts only its new tokens', async () => {
    const s = await scene(provider);
    s.model.play([s.edit(join(s.worktree('T-1', 'app1'), 'first.txt'))]);
    await s.runTask('--no-merge');
    s.model.play([s.edit(join(s.worktree('T-1', 'app1'), 'second.txt'))]);

    const report = await s.json(['resume', 'T-1', '--prompt', 'One more']);

    expect(s.model.requests.at(-1)).toContain('first.txt');
    const [first, second] = report.agent_runs.map((run) => run.usage);
    expect(first.input_tokens).toBe(2 * TOKENS.input);
    expect(second).toEqual(first);
  });

  test('stopped in the middle of a command, it leaves nothing behind and can be resumed', async () => {
    const s = await scene(provider);
    s.model.play([s.shell('echo begun > begun.txt; sleep 200')]);
    const { child, done } = s.start(['--json', 'run', 'T-1', '--prompt', 'Do the task']);
    await fileFrom(child, join(s.worktree('T-1', 'project'), 'begun.txt'));

    child.kill('SIGINT');
    const stopped = JSON.parse((await done).stdout);

    expect(stopped).toMatchObject({ error: { reason: 'interrupted' }, findings: [], changes: [{ path: 'begun.txt' }] });
    expect(existsSync(s.repo('project', '.git/config.lock'))).toBe(false);
    s.model.play([]);
    const resumed = await s.json(['resume', 'T-1']);
    expect(resumed, resumed.stderr).toMatchObject({ code: 0, state: 'done' });
    expect(s.model.requests.at(-1)).toContain('Do the task');
  });
});
