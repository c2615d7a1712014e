import type { Environment } from '../contract/agent.ts';
import type { CommandSpec } from '../contract/config.ts';
import type { ExecOptions, ExecResult } from '../contract/plugin.ts';
import { absolutePathOf, absoluteSearchPaths } from './environment.ts';

export async function exec(
  command: string,
  args: string[],
  options: ExecOptions & { env: Environment },
): Promise<ExecResult> {
  const { execa } = await import('execa');
  const { cwd, env, input = '', timeoutMs: timeout } = options;
  const result = await execa(command, args, {
    cwd,
    env: { ...env, ...absoluteSearchPaths(env) },
    extendEnv: false,
    input,
    timeout,
    reject: false,
  });
  const stderr = result.stderr || (result.exitCode === undefined ? (result.shortMessage ?? '') : '');
  return { exitCode: result.exitCode ?? null, stdout: result.stdout ?? '', stderr };
}

export async function findProgram(command: string, env: Environment): Promise<string | null> {
  const { default: which } = await import('which');
  return which.sync(command, { path: absolutePathOf(env), nothrow: true });
}

/** A line from the config is the user's own shell code; nothing is ever spliced into it. */
export function argvOf(spec: CommandSpec): { command: string; args: string[] } {
  const [command = '', ...args] = typeof spec === 'string' ? ['sh', '-c', spec] : spec;
  return { command, args };
}
