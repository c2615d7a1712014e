import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { RepoyokeError, type ErrorReport } from '@repoyoke/core';

// Each tool runs the command in a process of its own. So it reads today's config, other plugins' wrappers hold, and
// nothing that it prints can get into the protocol.

export interface Call {
  task?: string;
  flags?: string[];
  input?: string;
  signal?: AbortSignal;
}

/** Resolves with the command's stdout, whatever its exit code. */
export async function repoyoke(command: string, { task, flags = [], input, signal }: Call): Promise<string> {
  // After `--`, no id can pass for a flag.
  const args = [command, ...serverFlags(), ...flags, ...(task === undefined ? [] : ['--', task])];
  const child = spawn(process.execPath, [...process.execArgv, process.argv[1]!, ...args], {
    stdio: ['pipe', 'pipe', 'inherit'],
    signal,
  });
  child.stdin.on('error', () => {}).end(input);
  return (await Promise.all([text(child.stdout), once(child, 'close')]))[0];
}

/** What the command prints with `--json`. It throws the command's error. */
export async function ask<Answer>(command: string, call: Call): Promise<Answer> {
  const answer = JSON.parse(await repoyoke(command, { ...call, flags: ['--json', ...(call.flags ?? [])] }));
  if (answer.ok) return answer;
  const error = answer.error as ErrorReport;
  throw new RepoyokeError(error.kind, error.message, error);
}

/** The flags that chose this server's project and plugins. Each of them takes a value, which may be `mcp` too. */
function serverFlags(): string[] {
  const words = process.argv.slice(2).filter((word) => !['--land', '--json', '--verbose'].includes(word));
  const command = words.findIndex((word, at) => word === 'mcp' && !/^--[^=]+$/.test(words[at - 1] ?? ''));
  return words.toSpliced(command, 1);
}
