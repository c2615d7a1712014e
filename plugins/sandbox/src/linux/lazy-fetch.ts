import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import type { GitConfigEntry, Task } from '@repoyoke/core';
import { absolutePathOf } from '@repoyoke/core/helpers';
import type { Service } from '../network/proxied.ts';

// A partial clone fetches old files when they are first read, and that takes the user's login. So git in the sandbox
// asks the user's repository, which fetches them as it would for the user.

export const LAZY_FETCH_PORT = 11_998;

const PROMISOR = /^(remote\..*\.(promisor|partialclonefilter)|extensions\.partialclone)$/;

/** The first packet of git's own protocol. */
const REQUEST = /^[\da-f]{4}git-upload-pack \/(\d+)\0/;

const LENGTH_DIGITS = 4;

const SETTINGS = [
  'uploadpack.allowFilter=true',
  'uploadpack.allowAnySHA1InWant=true',
  'core.hooksPath=/dev/null',
  'gc.auto=0',
  'maintenance.auto=false',
];

/** The config of the task's repo number `position`, fetching through the gateway if it is a partial clone. */
export function withLazyFetch(config: GitConfigEntry[], position: number): GitConfigEntry[] {
  if (!config.some(({ key }) => PROMISOR.test(key))) return config;
  return [
    ...config.filter(({ key }) => !PROMISOR.test(key)),
    { scope: 'local', key: 'remote.repoyoke.url', value: `git://127.0.0.1:${LAZY_FETCH_PORT}/${position}` },
    { scope: 'local', key: 'remote.repoyoke.promisor', value: 'true' },
    { scope: 'local', key: 'protocol.git.allow', value: 'always' },
  ];
}

export function serveObjects(task: Task): Service {
  const env = { ...task.env, PATH: absolutePathOf(task.env), GIT_NO_LAZY_FETCH: '0', GIT_TERMINAL_PROMPT: '0' };
  function serve(socket: Socket, request: string): void {
    const repo = task.repos[Number(REQUEST.exec(request)?.[1])];
    if (!repo) return void socket.destroy();
    const args = [...SETTINGS.flatMap((setting) => ['-c', setting]), 'upload-pack', '--strict', repo.commonDir];
    const GIT_PROTOCOL = request.includes('\0version=2\0') ? 'version=2' : undefined;
    // Without a terminal of its own, ssh cannot stop to ask.
    const git = spawn('git', args, {
      cwd: '/',
      env: { ...env, GIT_PROTOCOL },
      stdio: ['pipe', 'pipe', 'ignore'],
      detached: true,
    });
    git.on('error', () => socket.destroy());
    git.stdout.pipe(socket).pipe(git.stdin.on('error', () => {}));
    socket.on('close', () => git.kill());
  }
  // Git writes a packet's length and its text apart, and then sends nothing more until it has an answer.
  return (socket) => {
    let request = '';
    socket.on('data', function collect(chunk: Buffer) {
      request += chunk.toString('latin1');
      if (request.length < LENGTH_DIGITS || request.length < parseInt(request.slice(0, LENGTH_DIGITS), 16)) return;
      serve(socket.off('data', collect), request);
    });
  };
}
