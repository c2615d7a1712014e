import { resolve } from 'node:path';
import type { Command, ConfineRequest, Environment, PluginContext } from '@repoyoke/core';
import { configFolder, realPath, userPath } from '@repoyoke/core/helpers';
import {
  homeFolder,
  knownRegistries,
  offLimits,
  projectSettings,
  type SettingsFile,
  userSettings,
} from '@repoyoke/provider-kit';
import { variablesIn } from './files/package-settings.ts';
import { liesIn } from './files/view.ts';
import { destinationOf, isLoopback } from './network/hosts.ts';
import type { SandboxOptions } from './options.ts';
import { chooseVariables } from './variables.ts';
import type { Variables } from './variables.ts';

export type Context = PluginContext<SandboxOptions>;

/** What the config and the request allow one command, whichever sandbox is to enforce it. */
export interface Grants extends Variables {
  /** All the variables that the command sees. */
  env: Environment;
  home: string;
  /** The real paths of the base, the user's checkouts and their git folders. */
  closed: string[];
  readable: string[];
  writable: string[];
  stateFolders: string[];
  settings: SettingsFile[];
  hosts: string[];
  otherHosts: 'none' | 'public' | 'all';
  ports: number[];
}

export function grantsFor(command: Command, request: ConfineRequest, { config, options }: Context): Grants {
  const { task, purpose } = request;
  const given = { ...task.env, ...command.env };
  const expand = (paths: string[] = []): string[] => paths.map((path) => userPath(path, configFolder(config), given));
  const home = realPath(homeFolder(given));
  // A checkout may be the home itself, as with dotfiles. The toolchains there are no part of its work.
  const closed = offLimits(task, config).filter((folder) => !liesIn(home, [folder]));
  const readable = expand([...(options.readable ?? []), ...(request.readable ?? [])]);
  const writable = expand(options.writable);
  const settings = userSettings(given);
  const allSettings = [...settings, ...projectSettings(task)];

  // A step that sees the registries' logins must not start a program that a package has installed.
  const ownFolders = request.fetchesPackages ? [] : [request.site.folder];
  const referred = variablesIn(allSettings);
  const { changes, withheld } = chooseVariables(request, command.env, {
    granted: [...(options.env ?? []), ...(request.login ?? []), ...(request.fetchesPackages ? referred : [])],
    isInCheckout: (path) => liesIn(realPath(resolve(path)), closed) && !liesIn(path, ownFolders),
    isGrantedSocket: (value) => writable.some((path) => value.includes(path)),
  });
  // Yarn and pnpm give up on settings that refer to a variable which is not set.
  for (const name of withheld) if (referred.includes(name)) changes[name] = '';

  const hosts = [...(options.hosts ?? []), ...(request.hosts ?? []), ...knownRegistries(given, allSettings)];
  const local = hosts.map(destinationOf).filter(isLoopback);
  const mayReachPublic = purpose === 'agent' ? !request.hosts : request.baseCode;
  return {
    changes,
    withheld,
    env: { ...task.env, ...changes },
    home,
    closed,
    readable,
    writable,
    stateFolders: expand(request.stateFolders),
    settings,
    hosts,
    otherHosts: hosts.includes('*') ? 'all' : mayReachPublic ? 'public' : 'none',
    ports: [...new Set([...(options.ports ?? []), ...local.flatMap(({ port }) => port ?? [])])],
  };
}
