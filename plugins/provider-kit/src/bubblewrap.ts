import type { PluginContext } from '@repoyoke/core';
import type { Obstacle } from './contract.ts';

/** Root keeps its way with file permissions, and loses the power to undo a mount. */
const ROOT_CAPABILITIES = ['CAP_CHOWN', 'CAP_DAC_OVERRIDE', 'CAP_FOWNER', 'CAP_SETGID', 'CAP_SETUID'];

/** A read-only view of the machine, in which no other process can be reached. */
export const ISOLATION_ARGS: readonly string[] = [
  ['--ro-bind', '/', '/'],
  ['--dev', '/dev'],
  ['--proc', '/proc'],
  ['--unshare-pid', '--unshare-ipc'],
  process.getuid?.() === 0 ? ['--cap-drop', 'ALL', ...ROOT_CAPABILITIES.flatMap((name) => ['--cap-add', name])] : [],
].flat();

export type Bubblewrap = { program: string; obstacle?: undefined } | { program?: undefined; obstacle: Obstacle };

type Machine = Pick<PluginContext, 'exec' | 'which'>;

const probes = new Map<string, Promise<Bubblewrap>>();

async function tryOut(program: string, machine: Machine): Promise<Bubblewrap> {
  const trial = await machine.exec(program, [...ISOLATION_ARGS, '/bin/sh', '-c', ':'], { cwd: '/', timeoutMs: 20_000 });
  if (trial.exitCode === 0) return { program };
  const cause = `bubblewrap does not work here (${trial.stderr.trim().split('\n')[0] || 'it gave no reason'})`;
  const remedy =
    'Allow bwrap to make user namespaces: by an AppArmor profile on Ubuntu, or by privileges in a container.';
  return { obstacle: { cause, remedy } };
}

/** Being installed is not enough, since user namespaces can be blocked. Each bwrap is tried once per process. */
export async function probeBubblewrap(machine: Machine): Promise<Bubblewrap> {
  if (process.platform !== 'linux') {
    const remedy = 'Use claude or codex, which bring their own sandbox, or run repoyoke in a Linux VM.';
    return { obstacle: { cause: 'bubblewrap runs only on Linux', remedy } };
  }
  const program = await machine.which('bwrap');
  if (!program) {
    return { obstacle: { cause: 'bubblewrap is not installed', remedy: 'Install it: apt install bubblewrap' } };
  }
  if (!probes.has(program)) probes.set(program, tryOut(program, machine));
  return probes.get(program)!;
}
