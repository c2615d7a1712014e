import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Command, ConfineRequest, Task } from '@repoyoke/core';

import { realPath } from '@repoyoke/core/helpers';
import { ISOLATION_ARGS } from '@repoyoke/provider-kit';
import { watchForNewSettings } from '../files/agent-settings.ts';
import { grantedFiles } from '../files/granted.ts';
import { namedTempFolders, showTracked } from '../files/named.ts';
import { shelvesFor } from '../files/shelves.ts';
import { addStandIns } from '../files/stand-ins.ts';
import { grantsFor } from '../grants.ts';
import type { Context } from '../grants.ts';
import { Refusals } from '../hints.ts';
import { openNetwork } from '../network/open.ts';
import { layerable } from './layers.ts';
import { mountCaches } from './mount-caches.ts';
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
  bubblewrap: string,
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
  const temporary = namedTempFolders(command, dirname(scratchOf(task)));
  for (const path of temporary) view.show(path);
  const { REPOYOKE_CONFIG_FOLDER: scripts } = command.env;

  const folder = mkdtempSync(join(scratchOf(task), 'run-'));
  const [standIns] = await Promise.all([
    addStandIns(view, request, grants, folder),
    scripts && showTracked(view, scripts, context.git(scripts)),
  ]);
  const kept = await mountCaches(view, grants.env, shelvesFor(request, context), (folders) =>
    layerable(bubblewrap, folders, context),
  );

  const gateway = join(folder, 'gateway');
  const script = join(gateway, 'relay.cjs');
  mkdirSync(gateway);
  view.entries.set(gateway, { kind: 'read' });
  const caches = kept.map(({ path, keepIn }, at) => {
    view.entries.set(join(folder, `cache-${at}`), { kind: 'write', from: keepIn });
    return { path, keepIn: join(folder, `cache-${at}`) };
  });
  const mounts = mountArgs(view);
  const refusals = new Refusals();
  const network = openNetwork(gateway, request, grants, context, refusals.hosts);
  const lasting = grants.stateFolders.filter((path) => !temporary.some((temp) => path.startsWith(temp)));
  const setNewSettingsAside = watchForNewSettings(task, lasting);
  writeFileSync(script, relayScript({ gateway, ports: network.ports, caches }));

  const TMPDIR = grants.stateFolders.find((path) => path === given.env.TMPDIR) ?? '/tmp';
  const changes = { ...grants.changes, ...standIns, ...network.env, TMPDIR };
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
      ? { command: '/bin/sh', args: [...IGNORE_CTRL_C, bubblewrap, ...args] }
      : { command: bubblewrap, args }),
    env: { ...changes, ...relayVariables({ ...task.env, ...changes }) },
    confined: true,
    isolated: true,
    hear: (line) => refusals.hear(line),
    async close() {
      network.close();
      setNewSettingsAside();
      // Nothing waits for this. What it leaves goes with the task's other temporary folders.
      rm(folder, { recursive: true, force: true }).catch(() => {});
      const ours = [realPath(context.config.worktree_base), ...task.repos.map(({ commonDir }) => commonDir)];
      return [...((await given.close?.()) ?? []), ...refusals.hints(command.args, grants, view, ours)];
    },
  };
}
