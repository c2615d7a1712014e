import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { expect, onTestFinished, test } from 'vitest';
import { agentFlags, BIN, EDIT_ALL, fixture } from '../support/fixture.js';
import { fileFrom } from './support/wait.js';

const boxed = (options) => fixture({ sandbox: true, ...options });

/** A script that tries to write each file, and carries on. */
const tryWriting = (files) => files.map((file) => `(echo x > '${file}') 2>/dev/null || true`).join('\n');

function closedFiles(w) {
  const folders = [
    w.repo('app1'),
    w.project,
    w.repo('app1', '.git'),
    w.home,
    w.root,
    w.base,
    join(w.base, '.repoyoke'),
  ];
  return [...folders, join(w.base, 'T-1')].map((folder) => join(folder, 'planted'));
}

test('a command agent does ordinary work: git, temp files, caches, and a script from the checkout', async () => {
  const script = `#!/bin/sh -e
${EDIT_ALL}
git -C ../app1 status --short > "$(mktemp)"
git -C ../app1 log --format=%s > "/tmp/$PRIVATE"
cp "/tmp/$PRIVATE" log.txt
touch ~/.cache/mine ~/.npm/mine`;
  const w = boxed({
    files: { project: { 'agent.sh': script } },
    config: { plugins: { command: { run: ['./agent.sh'] } } },
  });
  const PRIVATE = `private-${basename(w.root)}`;

  const report = await w.json(['run', 'T-1', '--provider', 'command', '--prompt', 'Do it'], { env: { PRIVATE } });

  expect(report, report.stderr).toMatchObject({ code: 0, confined: true, warnings: [] });
  expect(w.git('project', 'show', 'main:log.txt')).toBe('Start');
  expect(existsSync(join(w.home, '.cache/mine'))).toBe(false);
  expect(existsSync(join('/tmp', PRIVATE))).toBe(false);
  expect(report.agent_runs[0].grants.join()).toContain('bubblewrap');
});

test('neither an agent nor a validation writes outside the task', async () => {
  const w = boxed();
  await w.json(['prepare', 'T-2']);
  const files = [...closedFiles(w), w.worktree('T-2', 'app1', 'planted')];
  const script = `${tryWriting([...files, '.git', '../app1/.git'])}
mv ../app1/.git ../app1/moved || true
git commit --allow-empty -m Mine || true`;
  w.configure({ validate: [script] });

  const report = await w.run('T-1', `${script}\n${EDIT_ALL}`);

  expect(files.filter(existsSync)).toEqual([]);
  expect(report, report.stderr).toMatchObject({ code: 0, validations: [{ passed: true, confined: true }] });
  expect(w.git('project', 'log', '--format=%s')).not.toContain('Mine');
});

test('the agent has no capability that could undo a mount, also as root', async () => {
  const w = boxed();
  await w.run('T-1', 'grep -E "^(CapEff|CapPrm|NoNewPrivs)" /proc/self/status > status.txt');

  const [permitted, effective, noNewPrivileges] = w.git('project', 'show', 'main:status.txt').match(/\w+$/gm);
  const SYS_ADMIN = 1n << 21n;
  expect((BigInt(`0x${permitted}`) | BigInt(`0x${effective}`)) & SYS_ADMIN).toBe(0n);
  expect(noNewPrivileges).toBe('1');
});

test('a writable folder opens none of the checkouts or tasks that it holds, nor lets them be moved aside', async () => {
  const w = boxed({ config: { worktree_base: '../deep/down/base', plugins: { sandbox: { writable: ['..'] } } } });
  const closed = [w.repo('app1', 'planted'), w.repo('app1', '.git/planted'), join(w.root, 'deep/down/base/planted')];
  const script = `${tryWriting([...closed, join(w.root, 'open')])}\nmv '${w.root}/deep' '${w.root}/aside' || true`;

  const report = await w.run('T-1', `${script}\n${EDIT_ALL}`);

  expect(report, report.stderr).toMatchObject({ code: 0 });
  expect([...closed, join(w.root, 'aside')].filter(existsSync)).toEqual([]);
  expect(existsSync(join(w.root, 'open'))).toBe(true);
});

test('a base inside the cache folder stays closed', async () => {
  const w = boxed({ config: { worktree_base: '../home/.cache/base' } });
  const planted = join(w.home, '.cache/base/.repoyoke/planted');

  const report = await w.run('T-1', `${tryWriting([planted])}\ntouch ~/.cache/mine\n${EDIT_ALL}`);

  expect(report, report.stderr).toMatchObject({ code: 0 });
  expect(existsSync(planted)).toBe(false);
});

test('a link that one run leaves in a granted folder or a worktree opens nothing for the next', async () => {
  const w = boxed();
  writeFiles(w.home, { 'private/state/keep': 'made-up' });
  const link = join(w.home, 'open/tool');
  w.configure({
    plugins: { sandbox: { writable: ['~/open', `${link}/state`], readable: [w.worktree('T-1', 'app1', 'link')] } },
  });
  await w.run('T-1', `rm -r '${link}' || true; ln -s ../private '${link}2'; ln -s ~/private ../app1/link`, [
    '--no-merge',
  ]);
  rmSync(link, { recursive: true });
  renameSync(`${link}2`, link);
  const script = `${tryWriting([`${link}/state/planted`])}\ntest ! -e ~/private/state/keep; rm ../app1/link`;

  const report = await w.json(['agent', 'T-1', ...agentFlags(script)]);

  expect(report, report.stderr).toMatchObject({ code: 0 });
  expect(readdirSync(join(w.home, 'private/state'))).toEqual(['keep']);
});

test('a third-party provider writes its state folder, but not the settings in it', async () => {
  const w = boxed();
  const script = `touch ~/.mine/session ~/.mine/hooks.json; ${tryWriting([join(w.home, '.mine/settings.json')])}; ${EDIT_ALL}`;
  const provider = {
    name: 'mine',
    apiVersion: 1,
    provider: { command: 'sh' },
    apply: (hooks) =>
      hooks.buildProviderArgs.tap('mine', (launch) => ({
        ...launch,
        args: ['-ec', script],
        stateFolders: ['~/.mine'],
      })),
  };
  writeFiles(w.home, { '.mine/settings.json': '{}' });

  const report = await (await w.open({ plugins: [provider] })).run('T-1', { provider: 'mine', prompt: 'Do it' });

  expect(report).toMatchObject({ state: 'done', confined: true });
  expect(['session', 'hooks.json'].map((name) => existsSync(join(w.home, '.mine', name)))).toEqual([true, false]);
  expect(readFileSync(join(w.home, '.mine/settings.json'), 'utf8')).toBe('{}');
});

test('a script elsewhere in the temp folder is found, also through a link', async () => {
  const w = boxed();
  const [real, link] = ['real', 'link'].map((name) => join('/tmp', `${name}-${basename(w.root)}`));
  onTestFinished(() => [link, real].forEach((path) => rmSync(path, { recursive: true })));
  mkdirSync(real);
  symlinkSync(real, link);
  writeFiles(real, { 'agent.sh': `#!/bin/sh\n${EDIT_ALL}` });

  const report = await w.run('T-1', `${link}/agent.sh`);

  expect(report, report.stderr).toMatchObject({ code: 0, confined: true });
});

const SLOW_TO_STOP = `trap 'sleep 0.5; echo done > cleaned.txt; exit 1' TERM
setsid env -i sh -c 'trap "" TERM; exec sleep 987' &
touch begun.txt
while :; do sleep 0.1 || true; done`;

test.each(['SIGINT', 'release'])(
  '%s gives the wrapped agent time to clean up, and ends all it started',
  async (how) => {
    const w = boxed();
    const { child, done } = w.start(['run', 'T-1', ...agentFlags(SLOW_TO_STOP)]);
    await fileFrom(child, w.worktree('T-1', 'project', 'begun.txt'));
    const strays = () => processesIn(w.worktree('T-1', 'project'));
    expect(strays()).not.toEqual([]);

    await (how === 'release' ? w.cli(['release', 'T-1']) : child.kill(how));
    await done;

    expect(existsSync(w.worktree('T-1', 'project', 'cleaned.txt'))).toBe(true);
    expect(strays()).toEqual([]);
  },
);

test('a missing agent is reported as missing, not as a crash of the sandbox', async () => {
  const w = boxed({ config: { plugins: { command: { run: ['no-such-agent'] } } } });
  const report = await w.json(['run', 'T-1', '--provider', 'command', '--prompt', 'Do it']);
  expect(report.error).toMatchObject({ reason: 'missing' });
});

test('in a terminal, Ctrl-C reaches the wrapped agent and does not end the sandbox', async () => {
  const run = `trap 'touch caught.txt' INT; touch begun.txt
until [ -e caught.txt ]; do sleep 0.1; done
read -r line; echo "$line" > typed.txt; echo x > ~/planted; exit 0`;
  const w = boxed({ config: { provider: 'command', plugins: { command: { run } } } });
  await w.json(['prepare', 'T-1']);
  const appears = (name) => fileFrom(terminal, w.worktree('T-1', 'project', name));
  const env = { ...w.env, NODE: process.execPath, BIN };
  const terminal = spawn('script', ['-qec', 'exec "$NODE" "$BIN" agent T-1', '/dev/null'], { cwd: w.project, env });
  onTestFinished(() => void terminal.kill());
  terminal.stdout.resume();

  await appears('begun.txt');
  terminal.stdin.write('\x03');
  await appears('caught.txt');
  terminal.stdin.write('Still here\n');
  const [code] = await once(terminal, 'exit');

  expect(code).toBe(0);
  expect(readFileSync(w.worktree('T-1', 'project', 'typed.txt'), 'utf8')).toBe('Still here\n');
  expect(existsSync(join(w.home, 'planted'))).toBe(false);
});

function processesIn(folder) {
  const cwdOf = (pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`);
    } catch {
      return undefined;
    }
  };
  return readdirSync('/proc').filter((pid) => cwdOf(pid) === folder);
}
