import { mkdirSync } from 'node:fs';
import { delimiter, isAbsolute, join, relative } from 'node:path';
import type { Environment } from '@repoyoke/core';
import { homeFolder, xdgFolder } from '@repoyoke/provider-kit';
import { entriesOf, liesIn, statOf } from './view.ts';
import type { View } from './view.ts';

interface Cache {
  name: string;
  /** Where the tool looks for it. */
  path: string;
  /** `packages` and `programs` start from the user's own. `programs` are only installed by an explicit step. */
  holds: 'packages' | 'programs' | 'anything';
}

/** The folders in which the project keeps its caches: the one that a command writes, then those that it only reads. */
export type Shelves = [own: string, ...below: string[]];

/** A cache whose changes are lost with the sandbox, and the folder that is to keep them. */
export interface CacheToKeep {
  path: string;
  keepIn: string;
}

/** The user's cache folder. Of what it holds, only the caches that are named here are seen. */
const GENERAL = 'general';

/** Caches that are of no use without a program. */
const NEEDS: Record<string, string> = {
  bun: 'bun',
  'cargo-registry': 'cargo',
  'cargo-git': 'cargo',
  'go-modules': 'go',
  nuget: 'dotnet',
  gradle: 'java',
  'gradle-wrapper': 'java',
  maven: 'java',
  'maven-wrapper': 'java',
};

export function pnpmStore(env: Environment): string {
  const named = env.pnpm_config_store_dir || env.npm_config_store_dir;
  return named || join(env.PNPM_HOME || xdgFolder(env, 'DATA', 'pnpm'), 'store');
}

export function cachesOf(env: Environment): Cache[] {
  const cache = (name: string): string => xdgFolder(env, 'CACHE', name);
  const cargo = env.CARGO_HOME || homeFolder(env, '.cargo');
  const gradle = env.GRADLE_USER_HOME || homeFolder(env, '.gradle');
  const packages = {
    npm: join(env.npm_config_cache || env.NPM_CONFIG_CACHE || homeFolder(env, '.npm'), '_cacache'),
    'pnpm-store': pnpmStore(env),
    pnpm: cache('pnpm'),
    yarn: env.YARN_CACHE_FOLDER || cache('yarn'),
    berry: homeFolder(env, '.yarn/berry'),
    bun: env.BUN_INSTALL_CACHE_DIR || join(env.BUN_INSTALL || homeFolder(env, '.bun'), 'install/cache'),
    corepack: env.COREPACK_HOME || cache('node/corepack'),
    'node-gyp': cache('node-gyp'),
    pip: env.PIP_CACHE_DIR || cache('pip'),
    uv: env.UV_CACHE_DIR || cache('uv'),
    'pre-commit': env.PRE_COMMIT_HOME || cache('pre-commit'),
    'cargo-registry': join(cargo, 'registry'),
    'cargo-git': join(cargo, 'git'),
    'go-modules': env.GOMODCACHE || join(env.GOPATH?.split(':')[0] || homeFolder(env, 'go'), 'pkg/mod'),
    'go-build': env.GOCACHE || cache('go-build'),
    gradle: join(gradle, 'caches'),
    'gradle-wrapper': join(gradle, 'wrapper'),
    maven: homeFolder(env, '.m2/repository'),
    'maven-wrapper': homeFolder(env, '.m2/wrapper'),
    nuget: env.NUGET_PACKAGES || homeFolder(env, '.nuget/packages'),
  };
  const programs = {
    playwright: env.PLAYWRIGHT_BROWSERS_PATH || cache('ms-playwright'),
    puppeteer: env.PUPPETEER_CACHE_DIR || cache('puppeteer'),
    cypress: env.CYPRESS_CACHE_FOLDER || cache('Cypress'),
  };
  const general = cache('');
  const entryOf = (holds: Cache['holds'], [name, path]: [string, string]): Cache => {
    const isInGeneral = liesIn(path, [general]);
    return { name: isInGeneral ? join(GENERAL, relative(general, path)) : name, path, holds };
  };
  const isOnPath = (program: string): boolean =>
    (env.PATH ?? '').split(delimiter).some((folder) => statOf(join(folder, program)));
  return [
    entryOf('anything', [GENERAL, general]),
    ...Object.entries(packages).map((entry) => entryOf('packages', entry)),
    ...Object.entries(programs).map((entry) => entryOf('programs', entry)),
  ].filter(({ name, path }) => isAbsolute(path) && (!NEEDS[name] || statOf(path) || isOnPath(NEEDS[name])));
}

const holdsSomething = (folder: string): boolean => entriesOf(folder).length > 0;

/** Puts the project's caches where tools look for the user's. Gives those that lie over others. */
export function mountCaches(view: View, env: Environment, [own, ...below]: Shelves, canLayer: boolean): CacheToKeep[] {
  const toKeep: CacheToKeep[] = [];
  for (const { name, path: named, holds } of cachesOf(env)) {
    const path = view.reach(named);
    // What the user has granted stays the user's own.
    if (!path || view.entries.has(path) || view.isWritable(path)) continue;
    const keepIn = join(own, name);
    const warm = [...below.map((shelf) => join(shelf, name)), ...(holds === 'anything' ? [] : [path])].filter(
      holdsSomething,
    );
    // Each mount takes time, and the folder around this one may do as well.
    if (name.startsWith(`${GENERAL}/`) && !holdsSomething(path) && (canLayer || warm.length === 0)) continue;
    mkdirSync(keepIn, { recursive: true });
    if (warm.length > 0 && canLayer) {
      view.entries.set(path, { kind: 'layers', from: [keepIn, ...warm] });
      toKeep.push({ path, keepIn });
    } else if (warm.length > 0 && holds === 'programs') view.entries.set(path, { kind: 'read', from: warm[0] });
    else view.entries.set(path, { kind: 'write', from: keepIn });
  }
  return toKeep;
}
