import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment, Launch } from '@repoyoke/core';
import { homeFolder, instructionsFile, takeFlag, withSubcommand, xdgFolder } from '@repoyoke/provider-kit';
import type { CliRun, Driver } from '@repoyoke/provider-kit';
import { grantedConfig } from './config.ts';
import { createReader } from './events.ts';

const IGNORED = ['node_modules', 'package.json', 'package-lock.json', 'bun.lock', '.gitignore'];

/**
 * The config folders hold plugins that opencode runs, so they stay read-only. It stops if it cannot write a missing
 * `.gitignore` in one, and needs nothing else.
 */
function prepareConfigFolders(env: Environment): void {
  const others = [homeFolder(env, '.opencode'), env.OPENCODE_CONFIG_DIR ?? ''].filter(existsSync);
  for (const folder of [xdgFolder(env, 'CONFIG', 'opencode'), ...others]) {
    if (existsSync(join(folder, '.gitignore'))) continue;
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, '.gitignore'), IGNORED.join('\n'));
  }
}

async function complete(launch: Launch, run: CliRun): Promise<Launch> {
  const { root, model, sessionId, interactive, env } = run;
  const sandboxed = run.confinement === 'outer-sandbox';
  const chosen = takeFlag(launch.args, '--agent');
  const { agent, content } = await grantedConfig(run, chosen.values.at(-1), instructionsFile(launch));
  if (sandboxed) prepareConfigFolders(env);
  // `--auto` answers the questions that the user's config would ask. What it denies stays denied.
  const headless = ['--format', 'json', '--dir', root.path, ...(sandboxed ? ['--auto'] : [])];
  return {
    ...launch,
    args: [
      ...withSubcommand(chosen.rest, 'run', interactive),
      ...(interactive ? [root.path] : headless),
      '--agent',
      agent,
      ...(model ? ['--model', model] : []),
      ...(sessionId ? ['--session', sessionId] : []),
    ],
    env: { ...launch.env, OPENCODE_CONFIG_CONTENT: content },
    stateFolders: [
      ...launch.stateFolders,
      ...(['DATA', 'STATE', 'CACHE'] as const).map((kind) => xdgFolder(env, kind, 'opencode')),
    ],
    readable: [...(launch.readable ?? []), run.scratch],
    limits: [
      ...launch.limits,
      ...(sandboxed ? [] : ["Plugins and MCP servers from opencode's config run unconfined."]),
    ],
    ...createReader(),
  };
}

export const driver: Driver = { complete, saysFinished: true };
