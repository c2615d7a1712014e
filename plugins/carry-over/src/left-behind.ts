import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { Environment, PluginContext, SetupRequest } from '@repoyoke/core';
import { isInside, listFolder, lstatIfPresent, readIfPresent, showCommand, userPath } from '@repoyoke/core/helpers';
import { counterpartOf } from './variables.ts';

/** Tools that trust a config by its path. `grants` has an entry for each path, as a file's text or a link's target. */
const TRUSTING_TOOLS = [
  {
    name: 'direnv',
    grants: (env: Environment) => join(env.XDG_DATA_HOME || '~/.local/share', 'direnv/allow'),
    settings: 'direnv/direnv.toml',
    mend: (base: string, file: string) => `add whitelist.prefix = [${JSON.stringify(base)}] to ${file}`,
  },
  {
    name: 'mise',
    grants: (env: Environment) => join(env.XDG_STATE_HOME || '~/.local/state', 'mise/trusted-configs'),
    settings: 'mise/config.toml',
    mend: (base: string) => showCommand(['mise', 'settings', 'add', 'trusted_config_paths', base]),
  },
];

/** Says, before the agent starts, what works in the user's checkout and will not in the task. */
export function nameWhatIsLeftBehind(request: SetupRequest, { env }: PluginContext): void {
  for (const text of [...lostTrust(request, env), ...lostPrograms(request), ...editableInstalls(request)])
    request.task.warn(`${request.repo.name}: ${text}`);
}

function lostTrust({ task, repo }: SetupRequest, env: Environment): string[] {
  const base = dirname(task.folder);
  return TRUSTING_TOOLS.flatMap(({ name, grants, settings, mend }) => {
    const store = userPath(grants(env), '/', env);
    const file = userPath(join(env.XDG_CONFIG_HOME || '~/.config', settings), '/', env);
    const isTrusted = listFolder(store).some((entry) => isInside(pathNamedBy(join(store, entry)), repo.source));
    if (!isTrusted || readIfPresent(file)?.includes(base)) return [];
    return (
      `${name} trusts your checkout and not the task. To trust every task, with what an agent writes there, ` +
      `list ${file} under plugins.sandbox.readable, and: ${mend(base, file)}`
    );
  });
}

function pathNamedBy(grant: string): string {
  const stats = lstatIfPresent(grant);
  if (stats?.isSymbolicLink()) return readlinkSync(grant);
  return (stats?.isFile() && /^\/.*/.exec(readFileSync(grant, 'utf8'))?.[0]) || '/';
}

function lostPrograms({ task, repo, site }: SetupRequest): string[] {
  return (task.env.PATH ?? '').split(delimiter).flatMap((entry) => {
    const here = counterpartOf(entry, site, task);
    // `npx` and `npm run` put this one there, whether or not anything needs it.
    if (!here || !isInside(here, repo.path) || entry.endsWith('node_modules/.bin')) return [];
    if (existsSync(here) || !existsSync(entry)) return [];
    return `${entry} is on your PATH, and tasks do not use your checkout. Have setup.install make their own.`;
  });
}

/** A virtual environment outside the checkout, as Poetry and conda make them, may import the checkout's code. */
function editableInstalls({ task, repo, site }: SetupRequest): string[] {
  const folder = task.env.VIRTUAL_ENV ?? task.env.CONDA_PREFIX;
  if (!folder || counterpartOf(folder, site, task) !== folder) return [];
  const pointers = listFolder(join(folder, 'lib'))
    .map((python) => join(folder, 'lib', python, 'site-packages'))
    .flatMap((packages) => listFolder(packages).map((name) => join(packages, name)))
    .filter((file) => /\.(pth|egg-link)$|\/__editable__[^/]*\.py$/.test(file));
  const namesCheckout = (file: string): boolean =>
    readFileSync(file, 'utf8')
      .split(/['"\n]/)
      .some((text) => text.startsWith('/') && isInside(text, repo.source));
  if (!pointers.some(namesCheckout)) return [];
  return [
    `the active environment ${folder} imports your checkout's code, not the task's. Deactivate it, and have setup.install make one.`,
  ];
}
