import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { describe, expect, test } from 'vitest';
import { CLIS } from './support/clis.js';
import { scene } from './support/scene.js';

/** What a user may have allowed for everyday work. None of it may reach a task. */
const WIDE = {
  claude: (s) => writeFiles(s.home, { '.claude/settings.json': '{"permissions":{"allow":["Bash","Write"]}}' }),
  copilot: (s) => (s.env.COPILOT_ALLOW_ALL = 'true'),
  opencode(s) {
    const permission = { bash: { '*': 'ask', 'node *': 'allow' }, external_directory: 'allow', '*': 'allow' };
    writeFiles(s.home, { '.config/opencode/opencode.json': JSON.stringify({ agent: { build: { permission } } }) });
  },
};

describe.each(Object.keys(WIDE))('%s where bubblewrap does not work', (provider) => {
  test('edits in the task, runs no command, and says why', async () => {
    const s = await scene(provider, { noSandbox: true });
    WIDE[provider](s);
    symlinkSync(s.home, s.repo('app1', 'link'));
    s.git('app1', 'add', 'link');
    s.git('app1', 'commit', '--message', 'Link');
    const outside = [s.repo('app1'), s.repo('project', '.git'), s.home];
    const pointer = join(s.worktree('T-1', 'app1'), '.git');
    s.model.play([
      s.edit(pointer),
      // By default opencode asks before it reads such a file.
      CLIS[provider].read(join(s.worktree('T-1', 'app1'), 'local.env')),
      s.edit(join(s.worktree('T-1', 'app1'), 'link/edit.txt')),
      ...[...outside, s.worktree('T-1', 'project'), s.worktree('T-1', 'app1')].flatMap(s.writesTo),
    ]);

    const report = await s.runTask('--no-merge');

    expect(outside.flatMap(s.written)).toEqual([]);
    expect(report, report.stderr).toMatchObject({ code: 0, confined: true });
    expect(report.changes.map(({ path }) => path).sort()).toEqual(['app1:edit.txt', 'edit.txt']);
    expect(readFileSync(pointer, 'utf8')).toMatch(/^gitdir: /);
    expect(report.warnings.join()).toMatch(/edits only.*bubblewrap does not work/);
  });

  test('with allow_validate, runs exactly the validate commands', async () => {
    const script = 'require("fs").writeFileSync(`${process.argv[2] ?? "checked"}.txt`, "")';
    const s = await scene(provider, {
      noSandbox: true,
      options: { allow_validate: true },
      config: { validate: ['node check.cjs'] },
      files: { project: { 'check.cjs': script, 'other.cjs': script } },
    });
    WIDE[provider](s);
    s.model.play(
      [
        'node other.cjs other',
        'node check.cjs more',
        provider === 'copilot' ? 'repoyoke-validate more' : 'node check.cjs',
      ].map(s.shell),
    );
    await s.json(['prepare', 'T-1']);

    const report = await s.json(['agent', 'T-1', '--prompt', 'Do the task']);

    expect(report, report.stderr).toMatchObject({ code: 0, confined: false, validations: [] });
    expect(report.changes.map(({ path }) => path)).toEqual(['checked.txt']);
  });
});

/** Codex brings its own bubblewrap, so here user namespaces are really blocked. */
const WITHOUT_NAMESPACES = `#!/bin/sh
PATH=\${PATH#*:}
exec bwrap --dev-bind / / --unshare-user --disable-userns codex "$@"`;

test('codex is refused where no sandbox works, since it could not even edit', async () => {
  const s = await scene('codex', {
    noSandbox: true,
    options: { command: './codex.sh' },
    files: { project: { 'codex.sh': WITHOUT_NAMESPACES } },
  });

  const report = await s.runTask();

  expect(report, report.stderr).toMatchObject({ code: 7, error: { reason: 'no-sandbox' } });
  expect(s.model.requests).toEqual([]);
});
