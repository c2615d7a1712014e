import type { Environment, PluginContext } from '@repoyoke/core';
import type { SettingsFile } from './package-settings.ts';

/** What package managers take their registries and logins from. */
export const PACKAGE_MANAGER_VARIABLE =
  /^(p?npm_config_|(NPM|NODE_AUTH|YARN|BUN|COREPACK|PIP|UV|POETRY|CARGO_REGISTR(Y|IES)|BUNDLE|RUSTUP)_|GO(PROXY|SUMDB)$)/i;

/** npm and Yarn are asked for theirs. */
const USUAL_REGISTRIES = [
  ['repo.yarnpkg.com', 'jsr.io', 'npm.jsr.io', 'nodejs.org'],
  ['pypi.org', 'files.pythonhosted.org'],
  ['index.crates.io', 'static.crates.io', 'static.rust-lang.org'],
  ['proxy.golang.org', 'sum.golang.org'],
  [
    'repo.maven.apache.org',
    'repo1.maven.org',
    'plugins.gradle.org',
    'plugins-artifacts.gradle.org',
    'services.gradle.org',
  ],
  ['rubygems.org', 'index.rubygems.org', 'api.nuget.org'],
].flat();

const ADDRESS = /https?:\/\/[^\s"'<>,|]+/g;

/** Comments, XML's namespaces, the author's page that `npm init` fills in, and SonarQube's server. */
const NO_REGISTRY = /^\s*[#;]|xmlns|schemaLocation|\.xsd|init[-.]author|sonar\.host|^\s*(https?[-_]?)?proxy\b/i;

/** The registries of every ecosystem, and those that the user's variables and settings name. */
export function knownRegistries(env: Environment, settings: SettingsFile[]): string[] {
  const values = Object.entries(env).filter(([name]) => PACKAGE_MANAGER_VARIABLE.test(name) && !/_proxy$/i.test(name));
  // The addresses in mise's settings are the user's variables for any program.
  const ofPackages = settings.filter(({ path }) => !path.endsWith('/mise/config.toml'));
  const lines = ofPackages.flatMap(({ text }) => text.split('\n')).filter((line) => !NO_REGISTRY.test(line));
  const named = [...values.map(([, value = '']) => value), ...lines].flatMap((text) => text.match(ADDRESS) ?? []);
  return [...USUAL_REGISTRIES, ...named];
}

const answers = new WeakMap<object, Map<string, Promise<string[]>>>();

/** The registry that a package manager uses where no project names one. It is slow to say, so it is asked once. */
export function registryOf(program: string, context: Pick<PluginContext, 'exec'>): Promise<string[]> {
  const known = answers.get(context) ?? new Map<string, Promise<string[]>>();
  answers.set(context, known);
  const options = { cwd: '/', env: { COREPACK_ENABLE_NETWORK: '0' }, input: '', timeoutMs: 20_000 };
  const ask = async (): Promise<string[]> =>
    (await context.exec(program, ['config', 'get', 'registry'], options)).stdout.match(ADDRESS)?.slice(0, 1) ?? [];
  if (!known.has(program)) known.set(program, ask());
  return known.get(program)!;
}
