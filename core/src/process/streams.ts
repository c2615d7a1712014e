import { closeSync, constants, openSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import type { Environment } from '../contract/agent.ts';
import { removeFile } from '../support/files.ts';
import { exec } from './exec.ts';

export interface ChildStreams {
  /** Close them once the child has its own. */
  descriptors: [stdin: number, stdout: number, stderr: number];
  stdout: Readable;
  stderr: Readable;
}

/**
 * Node gives a child sockets, and Linux cannot open `/dev/stdout` on one: `echo x > /dev/stderr` would fail only under
 * repoyoke. These are a file and real pipes, made beside `near`. Undefined where they are not needed or cannot be made.
 */
export async function openRealStreams(
  near: string,
  input: string,
  env: Environment,
): Promise<ChildStreams | undefined> {
  if (process.platform !== 'linux') return undefined;
  const paths = ['in', 'out', 'err'].map((name) => `${near}.${name}`) as [string, string, string];
  const [inPath, outPath, errPath] = paths;
  try {
    paths.forEach(removeFile);
    if ((await exec('mkfifo', ['-m', '600', outPath, errPath], { env })).exitCode !== 0) return undefined;
    writeFileSync(inPath, input, { mode: 0o600 });
    // The reading ends come first, or opening the writing ends would wait.
    const [stdout, stderr] = [readingEnd(outPath), readingEnd(errPath)];
    return { stdout, stderr, descriptors: [openSync(inPath, 'r'), openSync(outPath, 'w'), openSync(errPath, 'w')] };
  } finally {
    paths.forEach(removeFile);
  }
}

export function closeChildEnds(streams: ChildStreams | undefined): void {
  for (const descriptor of streams?.descriptors ?? []) closeSync(descriptor);
}

function readingEnd(fifo: string): Readable {
  return new Socket({ fd: openSync(fifo, constants.O_RDONLY | constants.O_NONBLOCK), readable: true, writable: false });
}
