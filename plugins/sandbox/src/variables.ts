import { delimiter, isAbsolute } from 'node:path';
import type { ConfineRequest, Environment } from '@repoyoke/core';
import { absoluteSearchPaths, isInside } from '@repoyoke/core/helpers';
import { PACKAGE_MANAGER_VARIABLE } from '@repoyoke/provider-kit';
import { isShownSetting } from './files/git-config.ts';
import { isSecret, withoutLogins } from './secrets.ts';

export interface Variables {
  /** What is to change in the task's environment. */
  changes: Environment;
  /** The names that a user may miss. */
  withheld: string[];
}

export interface VariableRules {
  /** Names, with `*` for any part. */
  granted: string[];
  isInCheckout(path: string): boolean;
  isGrantedSocket(value: string): boolean;
}

const ALWAYS = /^(HOME|USER|LOGNAME|SHELL|TERM|LANG|REPOYOKE_(TASK|PORT)|SPECDOJO_REPO_\w+)$/;

/** Through these, programs are started or keys used outside the sandbox. */
const SOCKET = /_SOCK(ET)?$|_IPC_|_ASKPASS|^(DBUS_\w+|(DOCKER|CONTAINER)_HOST|GPG_AGENT_INFO|NVIM|KITTY_LISTEN_ON)$/;

/** They describe the user's desktop or shell, and nobody misses them. */
const SURROUNDINGS =
  /^(TMUX|STY|(WAYLAND_)?DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|_|PWD|OLDPWD|INIT_CWD|DIRENV_\w+|npm_package_\w+|npm_config_local_prefix|https?_proxy|HTTPS?_PROXY)$/;

const GIT_SETTING = /^GIT_CONFIG_(KEY|VALUE)_\d+$/;

/** `own` are the variables that the command was given on purpose. */
export function chooseVariables(request: ConfineRequest, own: Environment, rules: VariableRules): Variables {
  const { task, site, fetchesPackages } = request;
  const granted = rules.granted.map(patternOf);
  const changes: Environment = {};
  const withheld: string[] = [];

  function passedValue(name: string, given: string): string | undefined {
    if (SOCKET.test(name)) return rules.isGrantedSocket(given) ? given : undefined;
    const parts = given.split(delimiter).filter((part) => !(isAbsolute(part) && rules.isInCheckout(part)));
    if (parts.length === 0) return undefined;
    const value = parts.join(delimiter);
    const isForPackages = PACKAGE_MANAGER_VARIABLE.test(name);
    if (name === 'PATH' || (isForPackages && fetchesPackages)) return value;
    const shown = isForPackages ? withoutLogins(value) : value;
    return isSecret(task, name, shown) ? undefined : shown;
  }

  /** Git wants every numbered variable to be there, so a setting that is withheld becomes one that means nothing. */
  function gitSetting(name: string, given: string): string {
    const [key = '', value = ''] = ['KEY', 'VALUE'].map((part) => task.env[name.replace(/KEY|VALUE/, part)]);
    return isShownSetting(task, key, value) ? withoutLogins(given) : 'repoyoke.withheld';
  }

  for (const [name, given] of Object.entries(task.env)) {
    if (given === undefined || ALWAYS.test(name) || granted.some((pattern) => pattern.test(name))) continue;
    if (GIT_SETTING.test(name)) {
      changes[name] = gitSetting(name, given);
      continue;
    }
    const value = SURROUNDINGS.test(name) ? undefined : passedValue(name, given);
    if (value !== given) changes[name] = value;
    if (value === undefined && !SURROUNDINGS.test(name)) withheld.push(name);
  }
  Object.assign(changes, own);
  if (own.PATH) changes.PATH = passedValue('PATH', own.PATH);
  // A step that sees the registries' credentials must find none of its programs among the task's files.
  if (fetchesPackages)
    Object.assign(
      changes,
      absoluteSearchPaths({ ...task.env, ...changes }, (path) => !isInside(path, site.folder)),
    );
  return { changes, withheld: withheld.filter((name) => !(name in own)).sort() };
}

function patternOf(name: string): RegExp {
  return new RegExp(`^${name.replaceAll(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`);
}
