import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command, ConfineRequest, Task } from '@repoyoke/core';

import { ISOLATION_ARGS } from '@repoyoke/provider-kit';
import { mountCaches } from '../files/caches.ts';
import { grantedFiles } from '../files/granted.ts';
import { namedTempFolders, showTracked } from '../files/named.ts';
import { shelvesFor } from '../files/shelves.ts';
import { addStandIns } from '../files/stand-ins.ts';
import { grantsFor } from '../grants.ts';
import type { Context } from '../grants.ts';
import { refusalHints } from '../hints.ts';
import { openNetwork } from '../network/open.ts';
import { mountArgs } from './mounts.ts';
import { relayScript, relayVariables } from './relay.ts';

/** Ctrl-C in a terminal reaches bwrap too, which would die of it under a running agent. The relay restores the signal. */
const IGNORE_CTRL_C = ['-c', 'trap "" INT QUIT; exec "$@"', 'sh'];

const scratchFolders = new WeakMap<Task, string>();

function scratchOf(task: Task): string {
  if (!existsSync(scratchFolders.get(task) ?? '')) scratchFolders.set(task, task.makeTempFolder());
  return scratchFolders.get(task)!;
}

export async function wrap(
  bubblewrap: { program: string; canLayer: boolean },
  given: Command,
  request: ConfineRequest,
  context: Context,
): Promise<Command> {
  const { task, purpose } = request;
  const grants = grantsFor(given, request, context);
  // The agent's program may be one that the user has installed in a checkout, which its PATH no longer leads to.
  const isOnUsersPath = purpose === 'agent' && !given.command.includes('/') && !given.env.PATH;
  const command = { ...given, command: (isOnUsersPath && (await context.which(given.command))) || given.command };
  const view = grantedFiles(command, request, grants, context);
  for (const path of namedTempFolders(command, dirname(scratchOf(task)))) view.show(path);
  const { REPOYOKE_CONFIG_FOLDER: scripts } = command.env;
  if (scripts) await showTracked(view, scripts, context.git(scripts));
  const folder = mkdtempSync(join(scratchOf(task), 'run-'));
  const standIns = await addStandIns(view, request, grants, folder);
  const kept = mountCaches(view, grants.env, shelvesFor(request, context), bubblewrap.canLayer);

  const gateway = join(folder, 'gateway');
  const script = join(gateway, 'relay.cjs');
  mkdirSync(gateway);
  view.entries.set(gateway, { kind: 'read' });
  const caches = kept.map(({ path, keepIn }, at) => {
    view.entries.set(join(folder, `cache-${at}`), { kind: 'write', from: keepIn });
    return { path, keepIn: join(folder, `cache-${at}`) };
  });
  const mounts = mountArgs(view);
  const network = openNetwork(gateway, request, grants, context);
  writeFileSync(script, relayScript({ gateway, ports: network.ports, caches }));

  const changes = { ...grants.changes, ...standIns, ...network.env, TMPDIR: '/tmp' };
  // There is no --die-with-parent: it would turn the SIGTERM that ends bwrap into a SIGKILL for the agent.
  const args = [
    ...ISOLATION_ARGS,
    ...mounts,
    '--chdir',
    request.cwd,
    '--',
    process.execPath,
    script,
    command.command,
    ...command.args,
  ];
  return {
    ...command,
    ...(request.interactive
      ? { command: '/bin/sh', args: [...IGNORE_CTRL_C, bubblewrap.program, ...args] }
      : { command: bubblewrap.program, args }),
    env: { ...changes, ...relayVariables({ ...task.env, ...changes }) },
    confined: true,
    isolated: true,
    async close() {
      network.close();
      try {
        rmSync(folder, { recursive: true, force: true });
      } catch {
        // It goes with the task's other temporary folders, which says so if it cannot.
      }
      return [...((await given.close?.()) ?? []), ...refusalHints(network.refused, grants.withheld)];
    },
  };
}
