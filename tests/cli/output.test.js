import { existsSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, EDIT_ALL, fixture } from '../support/fixture.js';
import { gitWrapper } from '../support/git-wrapper.js';
import { read } from '../support/state.js';

/** The exit code and all that a person sees after the progress lines, without what differs from run to run. */
async function seen(w, args, settings) {
  const { code, stdout, stderr } = await w.cli(args, settings);
  const text = `exit ${code}\n${stdout}${stderr.replaceAll(/^([✓✗…]|  │|warning: The agent).*\n/gm, '')}`;
  return text
    .replaceAll(w.root, '')
    .replaceAll(/\b[0-9a-f]{8}\b/g, '<commit>')
    .replaceAll(/\b[\d.]+m?s +/g, '<time>  ')
    .replaceAll(/\b[\d.]+m?s$/gm, '<time>');
}

const run = (w, script, ...flags) => seen(w, ['run', 'T-1', ...agentFlags(script), ...flags]);

test('a run that lands', async () => {
  const w = fixture();
  const { stdout, stderr } = await w.cli(['run', 'T-1', ...agentFlags(`echo working; ${EDIT_ALL}`)]);

  for (const step of ['worktree', 'setup', 'commit', 'merge', 'remove'])
    expect(stderr).toMatch(new RegExp(`^✓ ${step} +app1 +[\\d.]+m?s$`, 'm'));
  expect(stderr).toContain('… agent\n  │ working\n✓ agent');
  expect(stdout.replaceAll(w.root, '').replaceAll(/[0-9a-f]{8}$/gm, '<commit>')).toMatchInlineSnapshot(`
    "T-1 done
      project  1 file +1 -0  landed on main <commit>
      app1     1 file +1 -0  landed on main <commit>
      app2     1 file +1 -0  landed on main <commit>

    result: /project.worktrees/.repoyoke/tasks/T-1/result.md
    "
  `);
});

test('a block, its status, and the way out', async () => {
  const w = fixture({ files: { app1: { 'package.json': '{}\n' } } });

  expect(await run(w, `echo '{ "dependencies": { "left-pad": "1" } }' > ../app1/package.json; echo x > 仕様.md`))
    .toMatchInlineSnapshot(`
    "exit 3
    T-1 blocked, at check
      project  1 file +1 -0  /project.worktrees/T-1/project
      app1     1 file +1 -1  /project.worktrees/T-1/app1
      app2     no changes    /project.worktrees/T-1/app2

    Findings
      app1:package.json  Changed (a package manifest): dependencies.left-pad added

    result: /project.worktrees/.repoyoke/tasks/T-1/result.md
    error: T-1 is blocked by app1:package.json. Nothing has landed, and every worktree is as it was.
    next: repoyoke accept T-1 app1:package.json
    next: repoyoke revert T-1 app1:package.json
    next: repoyoke resume T-1
    "
  `);
  expect(await seen(w, ['status', 'T-1'])).toMatchInlineSnapshot(`
    "exit 0
    T-1 blocked, at check
    Do the task
      project  1 file +1 -0  /project.worktrees/T-1/project
      app1     1 file +1 -1  /project.worktrees/T-1/app1
      app2     no changes    /project.worktrees/T-1/app2

    Findings
      app1:package.json  Changed (a package manifest): dependencies.left-pad added

    Changes
      added     仕様.md            +1 -0
      modified  app1:package.json  +1 -1

    Agent
      command  finished  not confined  <time>

    Warnings
      The agent (command) is not confined: it can write wherever you can.

    Records
      evidence  /project.worktrees/.repoyoke/tasks/T-1/evidence.json
      result    /project.worktrees/.repoyoke/tasks/T-1/result.md
      summary   /project.worktrees/.repoyoke/tasks/T-1/summary.md

    Switched off: sandbox

    next: repoyoke accept T-1 <finding>
    next: repoyoke revert T-1 <finding>
    next: repoyoke resume T-1
    "
  `);
  expect(await seen(w, ['accept', 'T-1', 'app1:package.json'])).toMatchInlineSnapshot(`
    "exit 0
    T-1 ready, at check
      project  1 file +1 -0  /project.worktrees/T-1/project
      app1     1 file +1 -1  /project.worktrees/T-1/app1
      app2     no changes    /project.worktrees/T-1/app2

    next: repoyoke resume T-1
    "
  `);
  expect(await seen(w, ['remove', 'T-1'])).toMatchInlineSnapshot(`
    "exit 7
    T-1 ready, at check
      project  1 file +1 -0  /project.worktrees/T-1/project
      app1     1 file +1 -1  /project.worktrees/T-1/app1
      app2     no changes    /project.worktrees/T-1/app2

    result: /project.worktrees/.repoyoke/tasks/T-1/result.md
    error: T-1 holds work, so nothing was removed.
      app1: uncommitted changes in package.json
      project: uncommitted changes in 仕様.md
    next: repoyoke resume T-1
    next: repoyoke remove T-1 --force
    "
  `);
});

test('an agent that fails', async () => {
  expect(await run(fixture({ products: [] }), 'echo out of ideas >&2; exit 3')).toMatchInlineSnapshot(`
    "exit 4
    T-1 failed, at agent
      project  no changes  /project.worktrees/T-1

    result: /project.worktrees/.repoyoke/tasks/T-1/result.md
    error: The agent (command) failed. It ended with exit code 3.
      out of ideas
    next: repoyoke logs T-1
    next: repoyoke resume T-1
    "
  `);
});

test('a validation that fails', async () => {
  const w = fixture({ products: [], config: { validate: ['echo "1 test failed"; false'] } });
  expect(await run(w, 'echo x > x')).toMatchInlineSnapshot(`
    "exit 5
    T-1 failed, at check
      project  1 file +1 -0  /project.worktrees/T-1

    Findings
      validate  echo "1 test failed"; false fails on the base too.

    result: /project.worktrees/.repoyoke/tasks/T-1/result.md
    error: A validation failed in project with exit code 1: echo "1 test failed"; false
      1 test failed
      It fails on the base too, without this task.
    hint: The whole output is in /project.worktrees/.repoyoke/tasks/T-1/logs/validate-project-1.log. The worktrees are kept.
    next: repoyoke resume T-1
    next: repoyoke accept T-1 validate
    "
  `);
});

test('a dry run, then a conflict', async () => {
  const w = fixture({ products: ['app1'] });
  await run(w, 'echo task > ../app1/README.md', '--no-merge');
  expect(await seen(w, ['merge', 'T-1', '--dry-run'])).toMatchInlineSnapshot(`
    "exit 0
    T-1 would land like this. Nothing was changed.
      app1     fast-forward  main  1 file
      project  fast-forward  main  0 files

    next: repoyoke merge T-1
    "
  `);

  w.commit('app1', { 'README.md': 'user\n' });
  expect(await seen(w, ['merge', 'T-1'])).toMatchInlineSnapshot(`
    "exit 6
    T-1 conflict, at merge
      project  no changes    /project.worktrees/T-1/project
      app1     1 file +1 -1  /project.worktrees/T-1/app1

    result: /project.worktrees/.repoyoke/tasks/T-1/result.md
    error: T-1 conflicts with what has landed since it started: app1:README.md.
      Nothing has landed, and the task keeps its work.
    next: repoyoke sync T-1
    "
  `);
});

test('git itself failing', async () => {
  const w = fixture({ products: [] });
  const env = gitWrapper(w, 'echo "fatal: out of memory" >&2; exit 128');
  expect(await seen(w, ['prepare', 'T-1'], { env })).toMatchInlineSnapshot(`
    "exit 1
    error: git for-each-ref failed with exit code 128 in /project
      fatal: out of memory
    next: repoyoke resume T-1
    "
  `);
});

test('the list of tasks lines up with Japanese ids', async () => {
  const w = fixture({ products: ['app1'] });
  expect(await seen(w, ['status'])).toMatchInlineSnapshot(`
    "exit 0
    No tasks.

    next: repoyoke run <task> --prompt <text>
    "
  `);
  const project = await w.open();
  for (const id of ['T-1', '課題その二']) await project.prepare(id);
  writeFiles(w.worktree('T-1', 'app1'), { a: 'x', b: 'x' });

  expect((await w.cli(['status', '--changes'])).stdout.replaceAll(/\d+[sm] +/g, '1s   ')).toMatchInlineSnapshot(`
    "TASK        STATE  PROVIDER  AGE  CHANGED FILES      TITLE  NEXT
    T-1         ready  -         1s   project 0, app1 2  -      repoyoke agent T-1
    課題その二  ready  -         1s   project 0, app1 0  -      repoyoke agent 課題その二
    "
  `);
});

test('mistakes get the nearest match and a next step, never a stack trace', async () => {
  const w = fixture();
  await (await w.open()).prepare('login-fix');
  writeFiles(w.root, { 'big.md': 'x'.repeat(10 * 1024 * 1024 + 1) });
  const start = ['run', 'T-2', '--provider', 'command'];
  const mistakes = [
    ['statsu'],
    ['status', 'login-fx'],
    ['check'],
    ['run'],
    ['run', 'T-2', '--promt', 'x'],
    ['run', 'T-2', '--provider', 'claud', '--prompt', 'x'],
    start,
    [...start, '--prompt', ' '],
    [...start, '--prompt-file', 'gone.md'],
    [...start, '--prompt-file', '../big.md'],
    [...start, '--prompt', 'x', '--timeout', '30'],
    [...start, '--prompt', 'x', '--repos', 'app1,ap2'],
    [...start, '--prompt', 'x', '--target', 'ap1:x'],
    ['accept', 'login-fix', 'package.json'],
    ['foreach', 'login-fix', 'ls'],
    ['status', '--plugin', 'claude={model}'],
  ];

  const answers = await Promise.all(mistakes.map((args) => seen(w, args)));

  expect(answers.join('').replace(/not JSON: .*/, 'not JSON')).toMatchInlineSnapshot(`
    "exit 2
    error: Unknown command 'statsu'. Did you mean status?
    next: repoyoke --help
    exit 2
    error: There is no task login-fx. Did you mean "login-fix"?
    next: repoyoke status
    exit 2
    error: Which task? Name one, or run this inside its folder.
    next: repoyoke status
    exit 2
    error: The agent needs a prompt.
    next: repoyoke run --prompt <text>
    next: repoyoke run --prompt-file <file>
    exit 2
    error: Unknown option '--promt'. Did you mean --prompt?
    next: repoyoke run --help
    exit 2
    error: There is no provider "claud". Did you mean "claude"?
    hint: The providers are claude, codex, antigravity, copilot, opencode, command, gemini, qwen. Add another with --plugin.
    exit 2
    error: The agent needs a prompt.
    next: repoyoke run T-2 --prompt <text>
    next: repoyoke run T-2 --prompt-file <file>
    exit 2
    error: The prompt is empty.
    hint: Say what the agent should do.
    exit 2
    error: /project/gone.md does not exist.
    hint: Give the path of a file.
    exit 2
    error: /big.md is larger than the limit of 10 MB.
    hint: Make it smaller. Long material can go in a file that the prompt names.
    exit 2
    error: --timeout 30 is not a length of time.
    hint: Give a unit, as in 90s, 30m or 1h30m.
    exit 2
    error: The config has no repo "ap2". Did you mean "app2"?
    hint: Its repos are app1, app2.
    exit 2
    error: The target ap1:x names no repo of this task. Did you mean "app1"?
    hint: Write a target as <repo>:<path>, such as app1:src/api.ts. The project repo needs no prefix.
    exit 2
    error: login-fix has no open finding package.json.
    next: repoyoke check login-fix
    exit 2
    error: The command goes after --.
    next: repoyoke foreach <task> -- git status --short
    exit 2
    error: The options of --plugin claude are not JSON
    hint: Write it as --plugin 'claude={"key":"value"}', or --plugin claude=false.
    "
  `);
  expect(await seen(w, ['status'], { cwd: w.home })).toMatch(/^exit 2\nerror: \/home is not inside a git checkout/);
  expect(existsSync(w.worktree('T-2', 'project'))).toBe(false);
});

test('with --json, stdout is one object even when the command line is wrong', async () => {
  expect(await fixture({ products: [] }).json(['nope'])).toMatchObject({
    version: 1,
    ok: false,
    code: 2,
    error: { kind: 'usage', hints: ['repoyoke --help'] },
  });
});

test("an agent's output and file names cannot steer the terminal, and NO_COLOR is honoured", async () => {
  const w = fixture({ products: [] });
  const script = String.raw`printf '\033]0;title\007\033[2Jhello\r\n'; printf x > "$(printf 'a\033[31mb')"; exit 1`;
  const env = { FORCE_COLOR: '1', NO_COLOR: '1' };

  const outputs = [await w.cli(['run', 'T-1', ...agentFlags(script)], { env })];
  for (const args of [
    ['status', 'T-1'],
    ['logs', 'T-1'],
    ['logs', 'T-1', '--raw'],
    ['diff', 'T-1', '--stat'],
  ])
    outputs.push(await w.cli(args, { env }));

  const text = outputs.map(({ stdout, stderr }) => stdout + stderr).join('');
  expect(text).toContain('hello');
  expect([...text].filter((character) => character < ' ' && character !== '\n')).toEqual([]);
  expect((await w.cli(['status'], { env: { FORCE_COLOR: '1' } })).stdout).toContain('\u001b[31mfailed');
});

test('a prompt from a file or from stdin acts as a clean one', async () => {
  const w = fixture({ products: [] });
  const saved = '\ufeff--help is a word here\r\nSecond line\r\n';
  writeFiles(w.home, { 'task.md': saved });
  const flags = agentFlags('cat > "$REPOYOKE_TASK"').slice(0, -2);

  await w.cli(['run', 'file', ...flags, '--prompt-file', '~/task.md']);
  await w.cli(['run', 'stdin', ...flags, '--prompt-file', '-'], { input: saved });

  expect([read(w.project, 'file'), read(w.project, 'stdin')]).toEqual(
    Array(2).fill('--help is a word here\nSecond line\n'),
  );
});
