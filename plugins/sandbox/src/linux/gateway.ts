import { closeSync, openSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import type { Server, Socket } from 'node:net';

import type { Service } from '../network/proxied.ts';

/** This machine's side of one sandbox's network: Unix sockets in a folder, which the relay inside connects to. */
export class Gateway {
  readonly #folder: number;
  readonly #servers: Server[] = [];
  readonly #sockets = new Set<Socket>();

  constructor(folder: string) {
    this.#folder = openSync(folder, 'r');
  }

  serve(name: string | number, service: Service): void {
    const server = createServer({ allowHalfOpen: true }, (socket) => {
      this.#sockets.add(socket);
      service(socket.on('error', () => socket.destroy()).on('close', () => this.#sockets.delete(socket)));
    });
    // A socket's path holds about a hundred bytes, and the folder's own may be longer.
    server.on('error', () => {}).listen({ path: `/proc/self/fd/${this.#folder}/${name}`, exclusive: true });
    this.#servers.push(server.unref());
  }

  close(): void {
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
    closeSync(this.#folder);
  }
}

/** Passes on all that either side sends. The relay inside the sandbox runs this function's text too. */
export function splice(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const)
    from
      .on('error', () => to.destroy())
      .on('close', () => to.end())
      .pipe(to);
}

export function forwardTo(port: number): Service {
  return (socket) => splice(socket, connect({ host: 'localhost', port, allowHalfOpen: true, autoSelectFamily: true }));
}
