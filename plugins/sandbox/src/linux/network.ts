import type { Environment } from '@repoyoke/core';
import { proxyFor, proxyVariables } from '../network/proxied.ts';
import type { Plan } from '../plan.ts';
import { forwardTo, Gateway } from './gateway.ts';
import { LAZY_FETCH_PORT, serveObjects } from './lazy-fetch.ts';
import type { Listener } from './relay.ts';
import { Entrance } from './visitors.ts';

/** Inside the sandbox, just below the ports that tasks get. */
const PROXY_PORT = 11_999;

export interface Network {
  /** The ports inside the sandbox that lead to the gateway. */
  listeners: Listener[];
  env: Environment;
  close(): void;
}

/** Opens, as sockets in `folder`, every way into and out of one command's network. */
export function openNetwork(folder: string, { request: { task }, grants, context, refusals }: Plan): Network {
  const gateway = new Gateway(folder);
  gateway.serve(PROXY_PORT, proxyFor(task, grants, context, refusals.hosts));
  gateway.serve(LAZY_FETCH_PORT, serveObjects(task));
  for (const port of grants.ports) gateway.serve(port, forwardTo(port));
  const first = Number(task.env.REPOYOKE_PORT);
  const entrance = first ? new Entrance(first) : undefined;
  if (entrance) gateway.serve('visitors', (line) => entrance.addLine(line));
  return {
    listeners: [
      ...[PROXY_PORT, LAZY_FETCH_PORT, ...grants.ports].map((port) => ({ host: '127.0.0.1', port })),
      ...grants.ports.map((port) => ({ host: '::1', port })),
    ],
    env: proxyVariables(PROXY_PORT, grants.env),
    close() {
      entrance?.close();
      gateway.close();
    },
  };
}
