import { copyFileSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch } from '@repoyoke/core';
import { listFolder } from '@repoyoke/core/helpers';
import { homeFolder } from '@repoyoke/provider-kit';
import type { CliRun } from '@repoyoke/provider-kit';

const STATE = ['session-state', 'logs'];

/** An index of the sessions, which copilot makes again. */
const LEFT_BEHIND = /^session-store\.db|\.lock$/;

export function copilotFolder(env: CliRun['env']): string {
  return env.COPILOT_HOME || homeFolder(env, '.copilot');
}

/**
 * Copilot's folder mixes its sessions with the settings, hooks and plugins of the user's next run, and copilot exits
 * without a word if it cannot write there. So it gets a throwaway folder, with copies of the settings and links to the
 * rest. Only the sessions and logs are writable through their links.
 */
export function withThrowawayHome(launch: Launch, { env, scratch }: CliRun): Launch {
  const real = copilotFolder(env);
  const state = STATE.map((name) => join(real, name));
  const throwaway = join(scratch, 'home');
  for (const folder of [...state, throwaway]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of listFolder(real)) {
    if (LEFT_BEHIND.test(name) || !existsSync(join(real, name))) continue;
    (name.endsWith('.json') ? copyFileSync : symlinkSync)(join(real, name), join(throwaway, name));
  }
  return {
    ...launch,
    env: { ...launch.env, COPILOT_HOME: throwaway },
    stateFolders: [...launch.stateFolders, ...state, scratch],
  };
}
