import { basename, dirname, join, relative } from 'node:path';
import type { Environment } from '../contract/agent.ts';
import type { Config, PluginOptions, RepoConfig, RepoInput } from '../contract/config.ts';
import { RepoyokeError } from '../errors.ts';
import { parentsOf } from '../git/paths.ts';
import { isInside, lstatIfPresent, realPath } from '../support/files.ts';
import { didYouMean } from '../support/text.ts';
import type { FoundConfig } from './find.ts';
import { userPath } from './locate.ts';
import { schemaProblems, throwProblems } from './validate.ts';
import schema from '../../config.schema.json' with { type: 'json' };

/** The config as it is written. */
export interface ConfigInput extends Omit<RepoInput, 'name' | 'path'> {
  worktree_base?: string;
  provider?: string;
  records?: string | false;
  attempts?: number;
  validate_jobs?: number;
  repos?: RepoInput[];
  plugins?: Record<string, PluginOptions | boolean | null>;
}

export interface ConfigOrigin {
  /** The top of the project's checkout. */
  top: string;
  file: string | null;
  env: Environment;
}

export const PROJECT = 'project';
export const CONFIG_HINTS = ['docs/config.md, in the repoyoke package, lists every key.'];
const DEFAULT_RECORDS = '.repoyoke/tasks';

/** What can be used of a config, and all that is wrong with it. */
export async function checkConfig(found: FoundConfig | undefined): Promise<{ input: ConfigInput; problems: string[] }> {
  if (!found) return { input: {}, problems: [] };
  const input = withoutEmptyKeys(found.content ?? {}) as ConfigInput;
  const problems = [...(await schemaProblems(schema, input)), ...repeatedNames(input.repos)];
  return { input, problems: problems.map((problem) => `${found.file}: ${problem}`) };
}

export async function checkResolvedRepos(repos: RepoInput[]): Promise<void> {
  const problems = [...(await schemaProblems(schema, { repos })), ...repeatedNames(repos)];
  const hints = ['repoyoke plugins shows which plugins tap resolveRepos.'];
  throwProblems(
    problems.map((problem) => `After resolveRepos: ${problem}`),
    hints,
  );
}

export function folderOfConfig({ top, file }: ConfigOrigin): string {
  return file ? dirname(file) : top;
}

export function resolveConfig(input: ConfigInput, repos: RepoInput[], origin: ConfigOrigin): Config {
  const { top, file, env } = origin;
  const absolute = (path: string): string => realPath(userPath(path, folderOfConfig(origin), env));
  const records = input.records ?? (repos.length > 0 && join(top, DEFAULT_RECORDS));
  const config: Config = {
    file,
    worktree_base: absolute(input.worktree_base ?? join(dirname(top), `${basename(top)}.worktrees`)),
    provider: input.provider,
    attempts: input.attempts ?? 1,
    validate_jobs: input.validate_jobs,
    records: records && relative(top, absolute(records)),
    project: resolveRepo({ ...input, name: PROJECT, path: top }),
    repos: repos.map((repo) => resolveRepo({ ...repo, path: absolute(repo.path) })),
    plugins: Object.fromEntries(Object.entries(input.plugins ?? {}).map(([name, options]) => [name, options ?? {}])),
  };
  throwProblems(
    placeProblems(config).map((problem) => (file ? `${file}: ${problem}` : problem)),
    CONFIG_HINTS,
  );
  return config;
}

function resolveRepo(repo: RepoInput): RepoConfig {
  return {
    name: repo.name,
    path: repo.path,
    source: repo.path,
    integration_branch: repo.integration_branch?.replace(/^refs\/heads\//, ''),
    integration: repo.integration ?? 'merge',
    setup: { ...repo.setup, install: repo.setup?.install ?? true, build: repo.setup?.build ?? true },
    validate: repo.validate ?? [],
    links: repo.links ?? true,
  };
}

function placeProblems({ worktree_base: base, records, project, repos }: Config): string[] {
  const problems = [project, ...repos]
    .filter(({ source }) => isInside(base, source) || isInside(source, base))
    .map(({ name, source }) => `worktree_base: ${base} must lie apart from every repo, but ${name} is at ${source}.`);
  const isFile = (path: string): boolean => lstatIfPresent(join(project.source, path))?.isDirectory() === false;
  if (
    records !== false &&
    (/^$|^\.\.(\/|$)|(^|\/)\.git(\/|$)/i.test(records) || parentsOf(`${records}/`).some(isFile))
  ) {
    problems.push('records: must be a folder inside the project repo.');
  }
  return problems;
}

function repeatedNames(repos: unknown): string[] {
  const names: unknown[] = Array.isArray(repos) ? repos.map((repo) => repo?.name) : [];
  return names.flatMap((name, at) =>
    name && names.indexOf(name) < at ? [`repos[${at}].name: "${name}" is used twice.`] : [],
  );
}

/** In YAML a key with nothing after it is null, and means the same as no key. Plugins' options are their own. */
export function withoutEmptyKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutEmptyKeys);
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).filter(([, inner]) => inner !== null && inner !== undefined);
  return Object.fromEntries(entries.map(([key, inner]) => [key, key === 'plugins' ? inner : withoutEmptyKeys(inner)]));
}

/** The declared products with these names, in declared order; all of them for null. */
export function chooseProducts(config: Config, names: readonly string[] | null): RepoConfig[] {
  const declared = config.repos.map(({ name }) => name);
  const unknown = names?.find((name) => !declared.includes(name) && name !== config.project.name);
  if (unknown !== undefined) {
    throw new RepoyokeError('usage', `The config has no repo "${unknown}".${didYouMean(unknown, declared)}`, {
      hints: [
        declared.length > 0 ? `Its repos are ${declared.join(', ')}.` : 'List product repos under repos in the config.',
      ],
    });
  }
  return config.repos.filter(({ name }) => names?.includes(name) ?? true);
}
