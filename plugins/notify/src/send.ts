import { spawn } from 'node:child_process';
import type { CommandSpec, PluginContext, TaskReport } from '@repoyoke/core';
import { absolutePathOf, argvOf, configFolder, firstLine, signal } from '@repoyoke/core/helpers';
import type { Options } from './index.ts';

/** The task stays locked for as long as the command runs. */
const LIMIT_MS = 30_000;
const MOST_KEPT = 2000;

/** Resolves with what went wrong, if anything. What the command leaves running, such as a dialog, is not waited for. */
export function send(
  run: CommandSpec,
  report: TaskReport,
  { config, env }: PluginContext<Options>,
): Promise<string | undefined> {
  const { command, args } = argvOf(run);
  const child = spawn(command, args, {
    // Never a worktree, where an agent could have left a program of that name.
    cwd: configFolder(config),
    env: { ...env, PATH: absolutePathOf(env) },
    stdio: ['pipe', 'ignore', 'pipe'],
    detached: true,
  });
  let said = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => said.length < MOST_KEPT && (said += text));
  // It need not read its input.
  child.stdin.on('error', () => {}).end(`${JSON.stringify({ version: 1, ok: !report.error, ...report })}\n`);

  let timer: NodeJS.Timeout;
  return new Promise<string | undefined>((resolve) => {
    timer = setTimeout(() => {
      signal(-child.pid!, 'SIGKILL');
      resolve(`it was stopped after ${LIMIT_MS / 1000} s.`);
    }, LIMIT_MS);
    child.on('error', (error) => resolve(error.message));
    child.on('exit', (code, killedBy) =>
      setImmediate(() =>
        resolve(code === 0 ? undefined : `${killedBy ?? `exit code ${code}`}. ${firstLine(said)}`.trim()),
      ),
    );
  }).finally(() => {
    clearTimeout(timer);
    child.stdin.destroy();
    child.stderr.destroy();
  });
}
