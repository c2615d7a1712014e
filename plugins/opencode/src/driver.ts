import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment, Launch } from '@repoyoke/core';
import { homeFolder, instructionsFile, joinNeeds, takeFlag, withHiddenLogin } from '@repoyoke/provider-kit';
import { withNeeds, withSubcommand, xdgFolder } from '@repoyoke/provider-kit';
import type { CliRun, Driver } from '@repoyoke/provider-kit';
import { grantedConfig } from './config.ts';
import { createReader } from './events.ts';
import { configFolders, needsOf } from './needs.ts';

const SHARED_WITH_OTHER_AGENTS = ['.agents/skills', '.claude/skills', '.claude/CLAUDE.md'];
const IGNORED = ['node_modules', 'package.json', 'package-lock.json', 'bun.lock', '.gitignore'];

/**
 * The config folders hold plugins that opencode runs, so they stay read-only. It stops if it cannot write a missing
 * `.gitignore` in one, and needs nothing else.
 */
function prepareConfigFolders(env: Environment): void {
  for (const folder of configFolders(env)) {
    if (existsSync(join(folder, '.gitignore'))) continue;
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, '.gitignore'), IGNORED.join('\n'));
  }
}

/**
 * opencode keeps its settings apart from its logins and sessions, so it can write those where they are. Its commands see
 * neither them nor its config files, which may hold keys.
 */
function inSandbox(launch: Launch, run: CliRun): Promise<Launch> {
  const { env } = run;
  prepareConfigFolders(env);
  const stateFolders = [xdgFolder(env, 'DATA', 'opencode'), xdgFolder(env, 'STATE', 'opencode')];
  for (const folder of stateFolders) mkdirSync(folder, { recursive: true });
  const readable = [...configFolders(env), ...SHARED_WITH_OTHER_AGENTS.map((path) => homeFolder(env, path))];
  const needs = joinNeeds(needsOf(run), {
    stateFolders,
    readable,
    login: ['OPENCODE_CONFIG_CONTENT', 'OPENCODE_AUTH_CONTENT'],
  });
  const paths = [...stateFolders, ...(needs.secrets ?? [])];
  return withHiddenLogin(withNeeds(launch, needs), run, {
    paths,
    except: [xdgFolder(env, 'DATA', 'opencode/tool-output')],
  });
}

async function complete(given: Launch, run: CliRun): Promise<Launch> {
  const { root, model, sessionId, interactive } = run;
  const sandboxed = run.confinement === 'outer-sandbox';
  const launch = sandboxed ? await inSandbox(given, run) : given;
  const chosen = takeFlag(launch.args, '--agent');
  const { agent, content } = await grantedConfig(run, chosen.values.at(-1), instructionsFile(launch));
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
    limits: [
      ...launch.limits,
      ...(sandboxed ? [] : ["Plugins and MCP servers from opencode's config run unconfined."]),
    ],
    ...createReader(),
  };
}

export const driver: Driver = { complete, saysFinished: true };
