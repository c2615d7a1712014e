import type { Command, ConfineRequest, SandboxRules } from '@repoyoke/core';
import { cachesOf } from './files/caches.ts';
import { grantedFiles } from './files/granted.ts';
import { grantsFor } from './grants.ts';
import type { Context } from './grants.ts';
import { destinationOf } from './network/hosts.ts';

/** The answer to a probe. Few callers want the rules, so they are worked out when they are read. */
export function withRules(command: Command, request: ConfineRequest, context: Context): Command {
  return Object.defineProperty(command, 'rules', { enumerable: true, get: () => rulesFor(command, request, context) });
}

function rulesFor(command: Command, request: ConfineRequest, context: Context): SandboxRules {
  const grants = grantsFor(command, request, context);
  const { entries } = grantedFiles(command, request, grants, context);
  const gitFolders = request.task.repos.map(({ commonDir }) => commonDir);
  // Only inside repoyoke's own sandbox do these paths lead to something that a task may write.
  const standIns = command.confined ? [...cachesOf(grants.env).map(({ path }) => path), ...gitFolders] : [];
  return {
    readable: [...[...entries].filter(([, { kind }]) => kind === 'read').map(([path]) => path), ...gitFolders],
    writable: [...standIns, ...grants.writable],
    hosts: [...new Set(grants.hosts.map((host) => destinationOf(host).host))],
    ports: grants.ports,
    withheld: grants.withheld,
  };
}
