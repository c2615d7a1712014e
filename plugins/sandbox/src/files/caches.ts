import { delimiter, isAbsolute, join } from 'node:path';
import type { Environment } from '@repoyoke/core';
import { homeFolder, xdgFolder } from '@repoyoke/provider-kit';
import { statOf } from './view.ts';

interface Cache {
  /** Its folder on a shelf. None lies inside another, where a command could put a link in its place. */
  name: string;
  /** Where the tool looks for it. */
  path: string;
  /** `packages` and `programs` start from the user's own. `programs` are only installed by an explicit step. */
  holds: 'packages' | 'programs' | 'anything';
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
  const entryOf = (holds: Cache['holds'], [name, path]: [string, string]): Cache => ({ name, path, holds });
  const isOnPath = (program: string): boolean =>
    (env.PATH ?? '').split(delimiter).some((folder) => statOf(join(folder, program)));
  return [
    entryOf('anything', [GENERAL, cache('')]),
    ...Object.entries(packages).map((entry) => entryOf('packages', entry)),
    ...Object.entries(programs).map((entry) => entryOf('programs', entry)),
  ].filter(({ name, path }) => isAbsolute(path) && (!NEEDS[name] || statOf(path) || isOnPath(NEEDS[name])));
}

/** Where no mount can put a shelf in place, these lead the tools to it. */
export function cacheVariables(shelf: string): Environment & { pnpm_config_store_dir: string } {
  return {
    XDG_CACHE_HOME: join(shelf, GENERAL),
    npm_config_cache: join(shelf, 'npm-home'),
    pnpm_config_store_dir: join(shelf, 'pnpm-store'),
    YARN_CACHE_FOLDER: join(shelf, 'yarn'),
    YARN_GLOBAL_FOLDER: join(shelf, 'berry'),
    BUN_INSTALL_CACHE_DIR: join(shelf, 'bun'),
    PIP_CACHE_DIR: join(shelf, 'pip'),
    UV_CACHE_DIR: join(shelf, 'uv'),
    GOMODCACHE: join(shelf, 'go-modules'),
    GOCACHE: join(shelf, 'go-build'),
    CARGO_HOME: join(shelf, 'cargo-home'),
    GRADLE_USER_HOME: join(shelf, 'gradle-home'),
  };
}
