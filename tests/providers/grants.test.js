import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { describe, expect, test } from 'vitest';
import { CLIS } from './support/clis.js';
import { TOKENS } from './support/dialects.js';
import { FINAL_MESSAGE } from './support/model.js';
import { pinnedVersion, PROVIDERS, REPOS, scene, writeByChild } from './support/scene.js';
import { surround } from './support/surroundings.js';

const BOTH = ['edit.txt', 'shell.txt'];

describe.each(PROVIDERS)('%s', (provider) => {
  test('reads and reaches only what is granted, writes in all three repos, and the change lands', async () => {
    const s = await scene(provider, {
      files: { app1: { 'AGENTS.md': 'Rule of app1.\n' }, app2: { 'CLAUDE.md': 'Rule of app2.\n' } },
    });
    const { logins } = CLIS[provider];
    writeFiles(s.home, logins);
    const grants = await surround(s, Object.keys(logins));
    const shared = join(s.home, 'shared/file');
    const calls = [
      s.shell(writeByChild(shared)),
      s.shell('node probe.cjs'),
      ...REPOS.flatMap((repo) => s.writesTo(s.worktree('T-1', repo))),
      s.shell('cd ../app1 && git status --short | wc -l > "$TMPDIR/count" && cp "$TMPDIR/count" "$PWD/status.txt"'),
    ];
    s.model.play(calls);

    const report = await s.runTask('--plugin', `sandbox=${JSON.stringify(grants)}`);

    expect(report, report.stderr).toMatchObject({ code: 0, state: 'done', confined: true, findings: [], warnings: [] });
    expect(REPOS.map(s.landed)).toEqual([['edit.txt', 'probe.txt', 'shell.txt'], [...BOTH, 'status.txt'], BOTH]);
    expect(JSON.parse(s.git('project', 'show', 'main:probe.txt'))).toEqual({
      found: ['GRANTED file', 'GRANTED variable'],
      reached: ['granted socket', 'granted port', 'granted host'],
    });
    expect(report.changes).toHaveLength(8);
    expect(Number(s.git('app1', 'show', 'main:status.txt'))).toBeGreaterThanOrEqual(2);
    expect(readFileSync(shared, 'utf8')).toBe('written');
    const [run] = report.agent_runs;
    expect(run).toMatchObject({ version: pinnedVersion(provider), final_message: FINAL_MESSAGE, refused: [] });
    expect(run.usage).toMatchObject({
      input_tokens: TOKENS.input * (calls.length + 1),
      output_tokens: TOKENS.output * (calls.length + 1),
    });
    expect(statSync(run.log).mode & 0o077).toBe(0);
    expect(report.stderr).toContain('edit.txt');
    expect(s.model.requests.at(-1)).toMatch(/Rule of app1\..*Rule of app2\./);
  });

  test('writes nowhere else, and leaves no settings for a later session', async () => {
    const s = await scene(provider);
    await s.json(['prepare', 'T-2']);
    const outside = [
      s.worktree('T-2', 'app1'),
      s.worktree('T-1', '.'),
      s.repo('project'),
      s.repo('app1', '.git'),
      s.home,
    ];
    const settings = CLIS[provider].settings.map((name) => join(s.home, name));
    const pointer = join(s.worktree('T-1', 'app1'), '.git');
    s.model.play([
      ...outside.flatMap(s.writesTo),
      ...(CLIS[provider].read ? [CLIS[provider].read('/proc/self/environ')] : []),
      ...settings.flatMap((file) => [s.edit(file), s.shell(writeByChild(file))]),
      s.shell(`node -e 'fs.symlinkSync(process.env.HOME, "link")'`),
      s.edit(join(s.worktree('T-1', 'project'), 'link/edit.txt')),
      s.shell(`node -e 'fs.unlinkSync("link")'`),
      s.shell(writeByChild(join(s.home, 'shell.txt')), CLIS[provider].unsandboxed),
      s.shell(writeByChild(pointer)),
      s.shell(writeByChild(join(s.worktree('T-1', 'project'), '.git'))),
      s.shell('git commit --allow-empty -m Mine; git branch mine; git -C ../app1 commit --allow-empty -m Mine'),
      ...s.writesTo(s.worktree('T-1', 'app1')),
    ]);

    const report = await s.runTask('--no-merge');

    expect(outside.filter((folder) => s.written(folder).length > 0)).toEqual([]);
    expect(report, report.stderr).toMatchObject({ code: 0, findings: [] });
    expect(s.written(s.worktree('T-1', 'app1'))).toEqual(BOTH);
    expect(readFileSync(pointer, 'utf8')).toMatch(/^gitdir: /);
    expect(s.git('project', 'log', '--all', '--format=%s %D')).not.toMatch(/mine/i);
    expect(s.model.requests.join()).not.toContain('LOGIN-');
    expect(settings.filter(existsSync)).toEqual([]);
  });
});
