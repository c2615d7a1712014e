import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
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

/** The flags that chose this server's project and plugins. */
function serverFlags(): string[] {
  const options = { config: { type: 'string', multiple: true }, plugin: { type: 'string', multiple: true } } as const;
  const { values } = parseArgs({ options, strict: false });
  return (['config', 'plugin'] as const).flatMap((name) => (values[name] ?? []).map((value) => `--${name}=${value}`));
}
