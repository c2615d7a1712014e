import { execFileSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createGit } from '../../core/src/git/runner.ts';
import { act, AGENT, idsOf, pair, read } from '../guards/support.js';

const EVENTS = ['reference-transaction', 'post-index-change', 'post-merge'];

/** Hooks in the config need git 2.54, which NEW_GIT holds. */
function withNewGit() {
  const ws = pair();
  ws.env.PATH = [process.env.NEW_GIT, ws.env.PATH].filter(Boolean).join(':');
  return ws;
}

function defineHook(ws, events) {
  const marker = `${ws.root}/ran`;
  const lines = [`git config hook.mine.command 'echo ran >> ${marker}; :'`];
  return {
    marker,
    script: [...lines, ...events.map((event) => `git config --add hook.mine.event ${event}`)].join('\n'),
  };
}

test("a hook in the user's config runs in none of a task's own git commands, but in a push", async () => {
  const ws = withNewGit();
  const { marker, script } = defineHook(ws, [...EVENTS, 'pre-push']);
  execFileSync('sh', ['-ec', script], { cwd: ws.repo('app1'), env: ws.env });
  ws.commit('app1', { 'by-hand': '' });
  expect(read(marker)).toContain('ran');
  rmSync(marker);

  const project = await ws.open({ agent: 'echo b > ../app1/src/a.txt' });
  expect((await project.run('T', AGENT)).state).toBe('done');
  await project.prune();
  expect(existsSync(marker)).toBe(false);

  const git = createGit({ cwd: ws.repo('app1'), env: ws.env, debug() {} });
  await git.bytes(['push', ws.project, 'main:pushed'], { config: { 'core.hooksPath': '.git/hooks' } });
  expect(read(marker)).toContain('ran');
});

test('a hook that an agent defines runs neither in the check nor in the discard', async () => {
  const ws = withNewGit();
  const { marker, script } = defineHook(ws, EVENTS);
  const { project, report } = await act(ws, `cd ../app1; echo b > src/a.txt\n${script}`);
  await project.remove('T', { force: true });
  expect([idsOf(report), existsSync(marker)]).toEqual([['app1:config'], false]);
});
