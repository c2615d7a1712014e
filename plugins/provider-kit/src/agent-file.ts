import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';

/** Reads a file where an agent can write, which may be a link or a pipe by now. Undefined if it is no plain file. */
export function readAgentFile(path: string, mostBytes = 256 * 1024 * 1024): string | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = fstatSync(file);
    return stats.isFile() && stats.size <= mostBytes ? readFileSync(file, 'utf8') : undefined;
  } catch {
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
