import type { PluginContext } from '@repoyoke/core';
import { probeBubblewrap } from './bubblewrap.ts';
import type { CliOptions, Confinement, Driver, Obstacle } from './contract.ts';

export interface Plan {
  confinement: Confinement;
  /** Why there is no OS sandbox. */
  obstacle?: Obstacle;
  /** The user's `args` switch the CLI's own checks off. */
  lifted: boolean;
}

const SWITCHED_OFF: Obstacle = {
  cause: 'the sandbox plugin is off',
  remedy: 'Switch it on again.',
};

/** The strongest confinement that works here. `doctor` and a run both ask this, so that they cannot disagree. */
export async function planConfinement<Options extends CliOptions>(
  driver: Driver<Options>,
  context: PluginContext<Options>,
  command: string,
  sandboxAvailable: () => Promise<boolean>,
): Promise<Plan> {
  const lifted = driver.liftsChecks?.(context.options.args ?? []) ?? false;
  const hasOwn = driver.probeOwnSandbox && !lifted;
  // Sandboxes cannot nest on macOS.
  if (!(hasOwn && process.platform === 'darwin') && (await sandboxAvailable()))
    return { confinement: 'outer-sandbox', lifted };
  if (hasOwn) {
    const obstacle = await driver.probeOwnSandbox!(context, command);
    return { confinement: obstacle ? 'edits-only' : 'own-sandbox', obstacle, lifted };
  }
  return { confinement: 'edits-only', obstacle: (await probeBubblewrap(context)).obstacle ?? SWITCHED_OFF, lifted };
}

/** What the agent is left with when there is no OS sandbox, as a sentence. */
export function shortfall(name: string, driver: Pick<Driver, 'withoutSandbox'>, { lifted, obstacle }: Plan): string {
  const cause = obstacle?.cause;
  if (lifted) return `${name} can write anywhere: its args switch its own checks off, and ${cause}.`;
  if (driver.withoutSandbox === 'refused') return `${name} cannot run without a sandbox, and ${cause}.`;
  if (driver.withoutSandbox === 'unconfined')
    return `Nothing holds the writes of ${name} in the task, because ${cause}.`;
  return `${name} gets edits only and no shell, because ${cause}.`;
}
