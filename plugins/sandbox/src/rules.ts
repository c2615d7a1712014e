import { mkdirSync } from 'node:fs';
import type { Command, ConfineRequest, Environment, SandboxRules } from '@repoyoke/core';
import { registryOf } from '@repoyoke/provider-kit';
import { cachesOf, cacheVariables } from './files/caches.ts';
import { grantedFiles } from './files/granted.ts';
import { tasksShelf } from './files/shelves.ts';
import { grantsFor } from './grants.ts';
import type { Context } from './grants.ts';
import { destinationOf } from './network/hosts.ts';

/**
 * Completes the answer to a probe. Inside bubblewrap the usual paths lead to stand-ins and our proxy knows the hosts;
 * elsewhere a CLI's own sandbox has to be told where the project's caches and the registry are.
 */
export async function withRules(command: Command, request: ConfineRequest, context: Context): Promise<Command> {
  const registry = command.isolated ? [] : await registryOf('npm', context);
  function rules(): SandboxRules {
    const grants = grantsFor(command, request, context);
    const { entries } = grantedFiles(command, request, grants, context);
    const gitFolders = request.task.repos.map(({ commonDir }) => commonDir);
    const own = command.isolated
      ? [...cachesOf(grants.env).map(({ path }) => path), ...gitFolders]
      : [tasksShelf(context)];
    if (!command.isolated) mkdirSync(tasksShelf(context), { recursive: true });
    return {
      readable: [...[...entries].filter(([, { kind }]) => kind === 'read').map(([path]) => path), ...gitFolders],
      writable: [...own, ...grants.writable],
      hosts: [...new Set([...grants.hosts, ...registry].map((host) => destinationOf(host).host))],
      ports: grants.ports,
      withheld: grants.withheld,
    };
  }
  // Few callers want them.
  return Object.defineProperty(command, 'rules', { enumerable: true, get: rules });
}

/** For an agent that runs in its own sandbox alone, where no mount puts the project's caches in place. */
export function ownSandboxVariables(context: Context): Environment {
  return cacheVariables(tasksShelf(context));
}
