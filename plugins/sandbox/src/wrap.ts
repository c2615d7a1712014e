import { existsSync, mkdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { Command, ConfineRequest, PluginContext } from '@repoyoke/core';
import { configFolder, isInside, listFolder, realPath, userPath } from '@repoyoke/core/helpers';
import { homeFolder, ISOLATION_ARGS, offLimits, realWritable, toolCaches } from '@repoyoke/provider-kit';

import { mountArgs } from './mounts.ts';
import type { Access, Mounts } from './mounts.ts';

const TEMP = '/tmp';

/** In an agent's state folder these decide what its next run does, and that run may have no sandbox. */
const SETTINGS = [
  ['settings.json', 'settings.local.json', 'config.toml', 'hooks.json', 'mcp-config.json', 'mcp_config.json'],
  ['agents', 'commands', 'hooks', 'plugins', 'rules', 'skills'],
  ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md'],
].flat();

/** Through these a terminal multiplexer would start programs outside the sandbox. */
const DROPPED_VARIABLES = { TMUX: undefined, STY: undefined };

/**
 * Ctrl-C in a terminal reaches bwrap too, which would die of it under a running agent. So bwrap starts with the signal
 * ignored, and Node, which restores the defaults for its children, starts the agent.
 */
const IGNORE_CTRL_C = ['-c', 'trap "" INT QUIT; exec "$@"', 'sh'];
const RESTORE_CTRL_C = `for (const signal of ['SIGINT', 'SIGQUIT']) process.on(signal, () => {});
process.exit(child_process.spawnSync(process.argv[1], process.argv.slice(2), { stdio: 'inherit' }).status ?? 1);`;

const FILE_ENDING = /[^/]\.(jsonc?|jsonl|toml|ya?ml|ini|lock|log|txt|db|sqlite3?)$/;

/** What is there can be mounted. A missing path is made as a folder, unless it looks like a file. */
function present(path: string): string {
  if (!existsSync(path) && !FILE_ENDING.test(path)) mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** The private /tmp would hide whatever lies in the real one. These are its entries that the run refers to. */
function mentionedInTemp(texts: (string | undefined)[]): string[] {
  const mentions = texts.filter((text) => text?.includes(TEMP + sep));
  if (mentions.length === 0) return [];
  const all = mentions.join('\0');
  const isNamed = (entry: string): boolean => all.split(entry).some((rest, at) => at > 0 && !/^[\w.-]/.test(rest));
  return listFolder(TEMP)
    .map((name) => join(TEMP, name))
    .filter(isNamed);
}

export function wrap(
  bubblewrap: string,
  command: Command,
  { site, task, cwd, stateFolders, interactive }: ConfineRequest,
  { config, options }: PluginContext<{ writable?: string[] }>,
): Command {
  const env = { ...task.env, ...command.env, ...DROPPED_VARIABLES };
  const expand = (path: string): string => userPath(path, configFolder(config), env);
  const closed = offLimits(task, config);
  const worktrees = site.checkouts.map(({ path }) => path);
  const state = stateFolders.map(expand);
  const settings = state.flatMap((folder) => SETTINGS.map((name) => join(folder, name))).filter(existsSync);
  const writable = realWritable([...toolCaches(env, closed), ...state, ...(options.writable ?? []).map(expand)]);
  const named = [
    command.command,
    ...command.args,
    ...Object.values(env),
    ...closed,
    configFolder(config),
    process.execPath,
  ];
  const inTemp = mentionedInTemp(named);

  // For one and the same path, a later row wins.
  const rows: [Access, string[]][] = [
    ['private', [realPath(TEMP)]],
    ['read', [...inTemp, homeFolder(env), ...settings].map(realPath).filter((path) => !isInside(TEMP, path))],
    ['write', writable.map(present)],
    ['read', closed],
    ['write', worktrees],
    ['read', site.isRoom ? [] : worktrees.map((path) => join(path, '.git'))],
  ];
  const mounts: Mounts = new Map(rows.flatMap(([access, paths]) => paths.map((path) => [path, access] as const)));
  const links = mounts.get(TEMP) === 'private' ? inTemp.filter((entry) => realPath(entry) !== entry) : [];

  const sandbox = [
    ...ISOLATION_ARGS,
    ...mountArgs(mounts),

    ...links.flatMap((link) => ['--symlink', realPath(link), link]),
    '--chdir',
    cwd,
    '--',
  ];
  const inner = [command.command, ...command.args];
  const wrapped = { ...command, env: { ...command.env, ...DROPPED_VARIABLES, TMPDIR: TEMP }, confined: true };
  // There is no --die-with-parent: it would turn the SIGTERM that ends bwrap into a SIGKILL for the agent.
  if (!interactive) return { ...wrapped, command: bubblewrap, args: [...sandbox, ...inner] };
  const restored = [process.execPath, '--eval', RESTORE_CTRL_C, '--', ...inner];
  return { ...wrapped, command: '/bin/sh', args: [...IGNORE_CTRL_C, bubblewrap, ...sandbox, ...restored] };
}
