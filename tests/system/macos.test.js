import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { writeFiles } from 'repoyoke/testing';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { agentFlags, fixture } from '../support/fixture.js';
import { gitWrapper } from '../support/git-wrapper.js';
import { expectNothingLeft, isRunning, read, until } from '../support/state.js';

// What is different on a Mac, rebuilt on Linux.

const REQUEST = { provider: 'command', prompt: 'Work' };
const scratch = mkdtempSync(join(tmpdir(), 'repoyoke-macos-'));
afterAll(() => rmSync(scratch, { recursive: true, maxRetries: 10 }));

function bind(from, to) {
  execFileSync('mount', ['--bind', from, to]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', to]));
}

describe('on a disk where letter case does not count', () => {
  const [program, stored, disk] = ['caseless-fs', 'stored', 'disk'].map((name) => join(scratch, name));
  const onDisk = (files) => fixture({ products: [], files: { project: files }, prefix: join(disk, 'w-') });

  beforeAll(async () => {
    const source = fileURLToPath(new URL('caseless-fs.c', import.meta.url));
    const flags = execFileSync('pkg-config', ['--cflags', '--libs', 'fuse3'], { encoding: 'utf8' });
    execFileSync('cc', ['-o', program, source, ...flags.trim().split(/\s+/)]);
    for (const folder of [stored, disk]) mkdirSync(folder);
    const server = spawn(program, [disk], { cwd: stored, stdio: ['ignore', 'pipe', 'inherit'] });
    const [greeting] = await Promise.race([once(server.stdout, 'data'), once(server, 'exit')]);
    expect(String(greeting), 'The file system needs /dev/fuse').toBe('mounted\n');
    return () => {
      execFileSync('umount', ['--lazy', disk]);
      server.kill();
    };
  });

  test.for([
    ['mv of a file', 'mv src/button.js t; mv t src/Button.js', 'src/Button.js'],
    ['git mv of a file', 'git mv src/button.js src/Button.js', 'src/Button.js'],
    ['mv of a folder', 'mv src t; mv t Src', 'Src/button.js'],
    ['git mv of a folder', 'git mv src t; git mv t Src', 'Src/button.js'],
  ])('%s to another case lands', async ([, agent, path]) => {
    const w = onDisk({ 'src/button.js': 'old\n' });
    expect(w.git('project', 'config', 'core.ignorecase')).toBe('true');

    const { warnings } = await (await w.open({ agent: `echo new >> src/button.js; ${agent}` })).run('T-1', REQUEST);

    expect(w.git('project', 'ls-tree', '-r', '--name-only', 'main', 'src', 'Src')).toBe(path);
    expect(w.git('project', 'show', `main:${path}`)).toBe('old\nnew');
    expect(warnings.join()).not.toContain('Kept');
    expectNothingLeft(w, ['project']);
  });

  test('files and folders that differ only in case are never changed by tasks that do not touch them', async () => {
    const w = onDisk({ 'src/a.txt': 'lower\n', 'lib/one': '1\n' });
    const blob = w.git('project', 'rev-parse', 'main:README.md');
    for (const twin of ['src/A.txt', 'Lib/two'])
      w.git('project', 'update-index', '--add', '--cacheinfo', `100644,${blob},${twin}`);
    w.git('project', 'commit', '--message', 'Add twins');
    const twins = () => w.git('project', 'ls-tree', '-r', 'main', 'src', 'lib', 'Lib');
    const before = twins();
    const project = await w.open({ agent: 'sleep 1.1; echo x > "$REPOYOKE_TASK"' });

    for (const task of ['T-1', 'T-2']) await project.run(task, REQUEST);

    expect(twins()).toBe(before);
  });
});

test('a task works under a folder whose accents the disk has decomposed and git composes', async () => {
  const [decomposed, composed] = ['NFD', 'NFC'].map((form) => join(scratch, 'Dév'.normalize(form)));
  for (const folder of [decomposed, composed]) mkdirSync(folder);
  bind(decomposed, composed);
  const w = fixture({ products: ['app1'], prefix: join(decomposed, 'w-') });
  const compose = `for word do shift; case $word in ${decomposed}*) word=${composed}\${word#${decomposed}};; esac; set -- "$@" "$word"; done`;
  const project = await w.open({ agent: 'echo x > ../app1/new', env: gitWrapper(w, compose) });

  expect((await project.run('T-1', REQUEST)).state).toBe('done');

  expectNothingLeft(w, ['app1', 'project']);
});

describe('without /proc', () => {
  async function startAgent(script) {
    const w = fixture({ products: [] });
    writeFiles(w.root, { 'darwin.cjs': "Object.defineProperty(process, 'platform', { value: 'darwin' });" });
    const settings = { env: { NODE_OPTIONS: `--require ${w.repo('darwin.cjs')}` } };
    const wait = 'touch "$HOME/started"; until test -e "$HOME/go"; do sleep 0.05; done; echo x > x';
    const command = w.start(['run', 'T-1', ...agentFlags(`${script}\n${wait}`)], settings);
    await until(() => existsSync(join(w.home, 'started')));
    return { w, settings, ...command };
  }

  test("the next command ends a killed one's agent, and what has left its group", async () => {
    const { w, settings, child, done } = await startAgent('setsid sleep 600 & echo "$$ $!" > "$HOME/pids"');
    const pids = read(w.home, 'pids').trim().split(' ').map(Number);
    child.kill('SIGKILL');
    await done;

    expect((await w.json(['release', 'T-1'], settings)).code).toBe(0);

    expect(pids.filter(isRunning)).toEqual([]);
  });

  test('a lock holds where ps cannot run', async () => {
    bind('/bin/false', '/bin/ps');
    const { w, settings, done } = await startAgent('');

    expect((await w.json(['check', 'T-1'], settings)).error.reason).toBe('busy');

    writeFiles(w.home, { go: '' });
    expect((await done).code).toBe(0);
  });
});
