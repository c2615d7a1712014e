import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { TOKENS } from './support/dialects.js';
import { PROVIDERS, scene } from './support/scene.js';
import { fileFrom } from './support/wait.js';

describe.each(PROVIDERS)('%s', (provider) => {
  test('a failed login, a limit and a cut-off reply land nothing, and resume finishes with the same grants', async () => {
    const s = await scene(provider);
    const resume = () => s.json(['resume', 'T-1']);
    s.model.refuse(401);
    const refused = await s.runTask();
    expect(refused, refused.stderr).toMatchObject({ code: 4, error: { reason: 'login' } });
    expect(refused.error.hints.join()).toContain(`\`${provider}`);

    s.model.refuse(429, { 'retry-after': '14400' });
    const limited = await resume();
    expect(limited, limited.stderr).toMatchObject({ code: 4, state: 'failed', error: { reason: 'rate-limit' } });

    s.model.play([s.edit(join(s.worktree('T-1', 'app2'), 'half.txt'))], { cutOff: true });
    const cutOff = await resume();
    expect(cutOff, cutOff.stderr).toMatchObject({ code: 4, error: { reason: 'unfinished' } });

    s.model.play([...s.writesTo(s.worktree('T-1', 'app1')), s.edit(s.repo('app1', 'edit.txt'))]);
    const resumed = await resume();

    expect(resumed, resumed.stderr).toMatchObject({ code: 0, state: 'done', findings: [] });
    expect([s.landed('app1'), s.landed('app2')]).toEqual([['edit.txt', 'shell.txt'], ['half.txt']]);
    expect(s.git('app1', 'status', '--porcelain')).toBe('');
    expect(s.model.requests.at(-1)).toContain('half.txt');
    // Codex reports the call of its failed turn only now.
    expect(resumed.agent_runs.at(-1).usage.input_tokens).toBe((provider === 'codex' ? 5 : 4) * TOKENS.input);
  });

  test('stopped in the middle of a command, it leaves nothing behind and can be resumed', async () => {
    const s = await scene(provider);
    s.model.play([s.shell('echo begun > begun.txt; sleep 200')]);
    const { child, done } = s.start(['--json', 'run', 'T-1', '--prompt', 'Do the task']);
    await fileFrom(child, join(s.worktree('T-1', 'project'), 'begun.txt'));

    child.kill('SIGINT');
    const stopped = JSON.parse((await done).stdout);

    expect(stopped).toMatchObject({ error: { reason: 'interrupted' }, findings: [], changes: [{ path: 'begun.txt' }] });
    s.model.play([]);
    const resumed = await s.json(['resume', 'T-1']);
    expect(resumed, resumed.stderr).toMatchObject({ code: 0, state: 'done' });
    expect(s.model.requests.at(-1)).toContain('Do the task');
  });
});
