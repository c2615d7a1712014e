import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ISOLATION_ARGS } from '@repoyoke/provider-kit';
import { shelvesFor } from '../files/shelves.ts';
import type { Plan, Wrapped } from '../plan.ts';
import { layerable } from './layers.ts';
import { mountCaches } from './mount-caches.ts';
import { mountArgs } from './mounts.ts';
import { openNetwork } from './network.ts';
import { noTypingFilter } from './no-typing.ts';
import { relayScript, relayVariables } from './relay.ts';
import { addStandIns } from './stand-ins.ts';

/** Ctrl-C in a terminal reaches bwrap too, which would die of it under a running agent. The relay restores the signal. */
const IGNORE_CTRL_C = 'trap "" INT QUIT';

/** These may lead into the task, and bwrap itself starts outside the sandbox. So only what it starts gets them. */
const LOADER_VARIABLE = /^(LD_\w+|GCONV_PATH)$/;

export async function wrapInBubblewrap(bubblewrap: string, plan: Plan): Promise<Wrapped> {
  const { command, request, context, grants, view, folder } = plan;
  const standIns = addStandIns(plan);
  const shelves = shelvesFor(request, context);
  const layered = await mountCaches(view, grants.env, shelves, (folders) => layerable(bubblewrap, folders, context));
  const caches = layered.map(({ path, keepIn }, at) => {
    view.entries.set(join(folder, `cache-${at}`), { kind: 'write', from: keepIn });
    return { path, keepIn: join(folder, `cache-${at}`) };
  });

  const gateway = join(folder, 'gateway');
  const script = join(gateway, 'relay.cjs');
  mkdirSync(gateway);
  view.entries.set(gateway, { kind: 'read' });
  const forLoader = Object.entries(grants.env).filter(([name, value]) => LOADER_VARIABLE.test(name) && value);
  const setInside = forLoader.flatMap(([name, value]) => ['--setenv', name, value!]);
  // There is no --die-with-parent: it would turn the SIGTERM that ends bwrap into a SIGKILL for the agent.
  const sandbox = [...ISOLATION_ARGS, ...mountArgs(view), ...setInside, '--chdir', request.cwd];
  const args = [...sandbox, '--', process.execPath, script, command.command, ...command.args];
  const network = openNetwork(gateway, plan);
  writeFileSync(script, relayScript({ gateway, listeners: network.listeners, caches }));

  const TMPDIR = grants.stateFolders.find((path) => path === command.env.TMPDIR) ?? '/tmp';
  const env = {
    ...standIns,
    ...network.env,
    ...Object.fromEntries(forLoader.map(([name]) => [name, undefined])),
    TMPDIR,
  };
  return {
    ...(request.interactive ? inTerminal(bubblewrap, args, folder) : { command: bubblewrap, args }),
    env: { ...env, ...relayVariables({ ...grants.env, ...env }) },
    isolated: true,
    close: network.close,
  };
}

function inTerminal(bubblewrap: string, args: string[], folder: string): Pick<Wrapped, 'command' | 'args'> {
  const filter = join(folder, 'seccomp');
  writeFileSync(filter, noTypingFilter());
  const script = `${IGNORE_CTRL_C}; exec "$@" 9< "$0"`;
  return { command: '/bin/sh', args: ['-c', script, filter, bubblewrap, '--seccomp', '9', ...args] };
}
