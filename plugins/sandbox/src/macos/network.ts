import { once } from 'node:events';
import { createServer } from 'node:net';
import type { Socket } from 'node:net';
import { RepoyokeError } from '@repoyoke/core';
import { proxyFor } from '../network/proxied.ts';
import type { Plan } from '../plan.ts';
import type { ClosedPorts } from './profile.ts';

/** All commands share the Mac's loopback. Their proxies keep to this range, so that each is closed to the others. */
const PROXY_PORTS = Array.from({ length: 100 }, (_, offset) => 11_900 + offset);

const LISTENING = /^tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\S+\s+LISTEN/gm;

export interface SharedNetwork {
  proxyPort: number;
  closedPorts: ClosedPorts;
  close(): void;
}

export async function openSharedNetwork({ request, grants, context, refusals }: Plan): Promise<SharedNetwork> {
  const { exitCode, stdout, stderr } = await context.exec('/usr/sbin/netstat', ['-an', '-p', 'tcp']);
  if (exitCode !== 0) throw new RepoyokeError('refused', `The sandbox could not learn which ports to close: ${stderr}`);
  const listening = Array.from(stdout.matchAll(LISTENING), ([, port]) => Number(port));

  const proxy = proxyFor(request.task, grants, context, refusals.hosts);
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket.on('error', () => socket.destroy()).on('close', () => sockets.delete(socket)));
    proxy(socket);
  });
  for (const port of PROXY_PORTS) {
    const isFree = await once(server.listen({ host: '127.0.0.1', port, exclusive: true }), 'listening').catch(
      () => false,
    );
    if (!isFree) continue;
    server.unref();
    return {
      proxyPort: port,
      closedPorts: [...new Set([...listening, ...PROXY_PORTS])].filter(
        (other) => other !== port && !grants.ports.includes(other),
      ),
      close() {
        server.close();
        for (const socket of sockets) socket.destroy();
      },
    };
  }
  throw new RepoyokeError(
    'refused',
    `No port from ${PROXY_PORTS[0]} to ${PROXY_PORTS.at(-1)} is free for the sandbox's proxy.`,
  );
}
