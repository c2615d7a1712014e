import { createServer } from 'node:net';
import type { Server, Socket } from 'node:net';
import { splice } from './gateway.ts';

const PORTS_OF_A_TASK = 10;

/** By the task's first port. Several of its commands may run at once, and any of them may be the one that listens. */
const open = new Map<number, { servers: Server[]; entrances: Set<Entrance> }>();

/**
 * Lets this machine reach the task's ports inside one sandbox. The relay keeps a line waiting. For each visitor it is
 * told the port, and answers with one byte if something listens there.
 */
export class Entrance {
  readonly #first: number;
  readonly #lines: Socket[] = [];
  readonly #waiting: ((line?: Socket) => void)[] = [];

  constructor(first: number) {
    this.#first = first;
    const ports = Array.from({ length: PORTS_OF_A_TASK }, (_, offset) => first + offset);
    if (!open.has(first)) open.set(first, { servers: ports.map((port) => listen(first, port)), entrances: new Set() });
    open.get(first)!.entrances.add(this);
  }

  addLine(line: Socket): void {
    const next = this.#waiting.shift();
    if (next) next(line);
    else this.#lines.push(line);
  }

  async connect(port: number): Promise<Socket | undefined> {
    const line =
      this.#lines.shift() ?? (await new Promise<Socket | undefined>((resolve) => this.#waiting.push(resolve)));
    if (!line?.writable) return undefined;
    line.write(Uint8Array.of(port >> 8, port & 0xff));
    await new Promise((resolve) => line.once('readable', resolve).once('close', resolve));
    return line.read(1) ? line : void line.destroy();
  }

  close(): void {
    for (const next of this.#waiting) next();
    const { servers, entrances } = open.get(this.#first)!;
    entrances.delete(this);
    if (entrances.size > 0) return;
    open.delete(this.#first);
    for (const server of servers) server.close();
  }
}

function listen(first: number, port: number): Server {
  const server = createServer({ allowHalfOpen: true }, async (visitor) => {
    visitor.on('error', () => visitor.destroy());
    for (const entrance of open.get(first)?.entrances ?? []) {
      const line = await entrance.connect(port);
      if (line) return splice(visitor, line);
    }
    visitor.resetAndDestroy();
  });
  // A port that is taken is one on which the user runs the task's server by hand.
  return server
    .on('error', () => {})
    .listen({ host: '127.0.0.1', port, exclusive: true })
    .unref();
}
