import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch } from '@repoyoke/core';
import { isSecretName, realPath } from '@repoyoke/core/helpers';
import { present } from './access.ts';
import type { CliRun } from './contract.ts';

export interface Secrets {
  /** Files and folders that the CLI may read, and its commands may not. */
  paths: string[];
  /** What its commands need of those folders. */
  except?: string[];
}

const LOGIN_IN_SIGHT =
  "The agent's commands can read its login from its files and its process: no second sandbox works inside the first here.";

const BLIND_SHELL = `#!/bin/bash
while IFS= read -r -d '' word; do words+=("$word"); done < "$0.words"
exec "\${words[@]}" "$@"
`;

const HAND_OVER = `if [ -n "\${BASH_EXECUTION_STRING+set}" ]; then
  exec "\${BASH_ENV%/*}/blind-shell" "$BASH_EXECUTION_STRING" "$0" "$@"
fi
`;

const NEW_NAMESPACE = ['--unshare-user', '--dev-bind', '/', '/'];

/** Root keeps its way with file permissions, and cannot lift a cover. */
const ROOT_ARGS = [
  '--cap-drop',
  'ALL',
  ...['CAP_DAC_OVERRIDE', 'CAP_FOWNER', 'CAP_SETFCAP'].flatMap((name) => ['--cap-add', name]),
];

/** Bubblewrap, if it works inside bubblewrap. Ubuntu's AppArmor profile, for one, allows only the outer one. */
export async function nestableBubblewrap({ context }: Pick<CliRun, 'context'>): Promise<string | undefined> {
  const program = process.platform === 'linux' && (await context.which('bwrap'));
  if (!program) return undefined;
  const args = [...NEW_NAMESPACE, '--', program, ...NEW_NAMESPACE, '--', '/bin/sh', '-c', ':'];
  return (await context.exec(program, args, { cwd: '/', timeoutMs: 20_000 })).exitCode === 0 ? program : undefined;
}

/** The launch's login variables, but for those that the user has granted to every command. */
export function loginVariables({ login = [], env }: Launch, { task, rules }: CliRun): string[] {
  const isGranted = (name: string): boolean =>
    !!rules && !(name in env) && !!task.env[name] && isSecretName(name) && !rules.withheld.includes(name);
  return login.filter((name) => !isGranted(name));
}

/**
 * Writes a program that does what `bash -c` does, out of sight of the login: the variables are unset, the files are
 * covered, and from a user namespace of its own a command cannot look into the CLI's process.
 */
export async function writeBlindShell(
  launch: Launch,
  run: CliRun,
  secrets: Secrets,
): Promise<{ launch: Launch; shell: string }> {
  const bubblewrap = await nestableBubblewrap(run);
  const unset = ['BASH_ENV', ...loginVariables(launch, run)].flatMap((name) => ['-u', name]);
  const words = ['env', ...unset, ...(bubblewrap ? [bubblewrap, ...coverArgs(secrets), '--'] : []), 'bash', '-c'];
  const shell = join(run.scratch, 'blind-shell');
  writeFileSync(shell, BLIND_SHELL, { mode: 0o700 });
  writeFileSync(`${shell}.words`, words.map((word) => `${word}\0`).join(''));
  return { shell, launch: bubblewrap ? launch : { ...launch, limits: [...launch.limits, LOGIN_IN_SIGHT] } };
}

/** For a CLI that runs its commands with `bash -c`. Bash reads BASH_ENV first, and that hands the command over. */
export async function withHiddenLogin(given: Launch, run: CliRun, secrets: Secrets): Promise<Launch> {
  const { launch } = await writeBlindShell(given, run, secrets);
  const handOver = join(run.scratch, 'bash-env');
  writeFileSync(handOver, HAND_OVER);
  // An outermost bash whose input is a socket takes itself for a remote shell, and skips BASH_ENV.
  return { ...launch, env: { ...launch.env, BASH_ENV: handOver, SHLVL: '1' } };
}

function coverArgs({ paths, except = [] }: Secrets): string[] {
  const cover = (path: string): string[] =>
    statSync(path).isDirectory() ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
  return [
    ...NEW_NAMESPACE,
    ...(process.getuid?.() === 0 ? ROOT_ARGS : []),
    ...present(...paths)
      .map(realPath)
      .flatMap(cover),
    ...except.flatMap((path) => ['--bind-try', path, path]),
  ];
}
