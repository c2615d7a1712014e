import { createHash } from 'node:crypto';
import { mkdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { RepoyokeError } from '../errors.ts';
import { errorCode, ifPresent, removeFile } from '../support/files.ts';
import type { Store } from './store.ts';

const RANGE_SIZE = 10;
// Below the ports that Linux and macOS hand out by themselves.
const FIRST_PORT = 12_000;
const RANGES = 2000;

/** The first of ten free ports that no other live task of this base has. A claim is a link that names its task. */
export async function claimPorts(store: Store, id: string): Promise<number> {
  mkdirSync(join(store.root, 'ports'), { recursive: true });
  // Starting at a hash keeps the tasks of different projects apart too, nearly always.
  const start = createHash('sha256').update(`${store.base}/${id}`).digest().readUInt32BE();
  for (let step = 0; step < RANGES; step++) {
    const first = FIRST_PORT + ((start + step) % RANGES) * RANGE_SIZE;
    if (!claim(store, id, first)) continue;
    const free = await Promise.all(Array.from({ length: RANGE_SIZE }, (_, offset) => isFree(first + offset)));
    if (free.every(Boolean)) return first;
    releasePorts(store, id, first);
  }
  throw new RepoyokeError('refused', 'No range of ten ports is free.', {
    hints: ['Remove tasks that you no longer need.'],
  });
}

export function releasePorts(store: Store, id: string, first: number): void {
  if (ownerOf(store, first) === id) removeFile(claimFile(store, first));
}

function claim(store: Store, id: string, first: number): boolean {
  try {
    symlinkSync(id, claimFile(store, first));
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
  return ownerOf(store, first) === id;
}

function ownerOf(store: Store, first: number): string | undefined {
  return ifPresent(() => readlinkSync(claimFile(store, first)));
}

function claimFile(store: Store, first: number): string {
  return join(store.root, 'ports', String(first));
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', (error) => resolve(errorCode(error) !== 'EADDRINUSE'));
    server.listen({ port, exclusive: true }, () => server.close(() => resolve(true)));
  });
}
