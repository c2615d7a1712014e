import type { Socket } from 'node:net';
import type { Environment } from '@repoyoke/core';
import type { CacheToKeep } from './mount-caches.ts';
import { splice } from './gateway.ts';
import { keepChanges } from './keep-changes.ts';

export interface Listener {
  host: string;
  port: number;
}

export interface RelayPlan {
  /** Holds the gateway's sockets: one for each port, and `visitors`. */
  gateway: string;
  listeners: Listener[];
  caches: CacheToKeep[];
}

/** The relay starts without these, which would slow it down or run code in it. The command gets them back. */
const NODE_VARIABLE = /^NODE_/;
const SET_ASIDE = 'REPOYOKE_SET_ASIDE_';

/** The script of the first process in a sandbox. Its arguments are the command. */
export function relayScript(plan: RelayPlan): string {
  return `(${relay})(${JSON.stringify(plan)}, '${SET_ASIDE}', ${splice}, ${keepChanges});`;
}

export function relayVariables(env: Environment): Environment {
  const names = Object.keys(env).filter((name) => NODE_VARIABLE.test(name));
  return Object.fromEntries(
    names.flatMap((name) => [
      [name, undefined],
      [SET_ASIDE + name, env[name]],
    ]),
  );
}

/** Joins the sandbox's own loopback to the gateway, and runs the command. It runs as text, so it can import nothing. */
function relay(plan: RelayPlan, setAside: string, join: typeof splice, keep: typeof keepChanges): void {
  const fs = process.getBuiltinModule('node:fs');
  const net = process.getBuiltinModule('node:net');
  const started = Date.now();
  const gateway = `/proc/self/fd/${fs.openSync(plan.gateway, 'r')}`;
  const dial = (name: string | number): Socket => net.connect({ path: `${gateway}/${name}`, allowHalfOpen: true });

  function awaitVisitor(): void {
    const line = dial('visitors').on('error', () => {});
    line.once('data', (port: Buffer) => {
      awaitVisitor();
      const local = net.connect({
        host: 'localhost',
        port: port.readUInt16BE(),
        allowHalfOpen: true,
        autoSelectFamily: true,
      });
      local.on('error', () => line.destroy()).on('connect', () => line.write('.', () => join(line, local)));
    });
  }

  function runCommand(): void {
    const [command = '', ...args] = process.argv.slice(2);
    const env = Object.fromEntries(
      Object.entries(process.env).map(([name, value]) => [name.replace(setAside, ''), value]),
    );
    // An agent's `pkill node` is meant for its own servers.
    process.title = 'repoyoke-relay';
    const child = process.getBuiltinModule('node:child_process').spawn(command, args, { env, stdio: 'inherit' });
    child.on('error', (error: NodeJS.ErrnoException) => {
      fs.writeSync(2, `${command}: ${error.code === 'ENOENT' ? 'not found' : error.message}\n`);
      process.exit(127);
    });
    child.on('exit', (code, signal) => {
      // After a signal a cache may be half written, and there is little time.
      if (!signal) for (const cache of plan.caches) keep(cache, started);
      process.exit(code ?? 128 + process.getBuiltinModule('node:os').constants.signals[signal!]);
    });
    awaitVisitor();
  }

  // The command gets these signals itself, and may need the network to clean up.
  for (const signal of ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
  for (const { host, port } of plan.listeners) {
    const server = net.createServer({ allowHalfOpen: true }, (socket) => join(socket, dial(port)));
    server.listen({ host, port, exclusive: true }).on('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'EACCES' && host !== '::1')
        fs.writeSync(2, `repoyoke: only root can be granted port ${port}.\n`);
    });
  }
  setImmediate(runCommand);
}
