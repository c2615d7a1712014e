import { basename, dirname, join, relative } from 'node:path';
import type { Environment } from '../contract/agent.ts';
import type { Config, PluginOptions, RepoConfig, RepoInput } from '../contract/config.ts';
import { RepoyokeError } from '../errors.ts';
import { parentsOf } from '../git/paths.ts';
import { BRANCH_PREFIX } from '../store/record.ts';
import { isInside, lstatIfPresent, realPath } from '../support/files.ts';
import { didYouMean } from '../support/text.ts';
import type { FoundConfig } from './find.ts';
import { userPath } from './locate.ts';
import { schemaProblems, throwProblems } from './validate.ts';
import schema from '../../config.schema.json' with { type: 'json' };

type RepoKeys = Omit<RepoInput, 'name' | 'path' | 'url'>;

/** The config as it is written. */
export interface ConfigInput extends RepoKeys {
  defaults?: RepoKeys;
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
  /** Where relative paths start. */
  folder: string;
  /** Where the project's commands run, from `top`. */
  subfolder: string;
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

export function resolveConfig(input: ConfigInput, repos: RepoInput[], origin: ConfigOrigin): Config {
  const { top, file, folder, subfolder, env } = origin;
  const absolute = (path: string): string => realPath(userPath(path, folder, env));
  const records = input.records ?? (repos.length > 0 && join(top, DEFAULT_RECORDS));
  const config: Config = {
    file,
    folder,
    worktree_base: absolute(input.worktree_base ?? join(dirname(top), `${basename(top)}.worktrees`)),
    provider: input.provider,
    attempts: input.attempts ?? 1,
    validate_jobs: input.validate_jobs,
    records: records && relative(top, absolute(records)),
    project: { ...resolveRepo({ ...input, name: PROJECT, path: top }, input.defaults), folder: subfolder },
    repos: repos.map((repo) => resolveRepo({ ...repo, path: absolute(repo.path) }, input.defaults)),
    plugins: Object.fromEntries(Object.entries(input.plugins ?? {}).map(([name, options]) => [name, options ?? {}])),
  };
  throwProblems(
    placeProblems(config).map((problem) => (file ? `${file}: ${problem}` : problem)),
    CONFIG_HINTS,
  );
  return config;
}

function resolveRepo(own: RepoInput, defaults: RepoKeys = {}): RepoConfig {
  const repo = { ...defaults, ...(withoutEmptyKeys(own) as RepoInput), setup: { ...defaults.setup, ...own.setup } };
  return {
    name: repo.name,
    path: repo.path,
    source: repo.path,
    integration_branch: repo.integration_branch?.replace(/^refs\/heads\//, ''),
    integration: repo.integration ?? 'merge',
    start_from: repo.start_from ?? (repo.integration === 'branch' ? 'upstream' : 'local'),
    branch: repo.branch ?? `${BRANCH_PREFIX}{task}`,
    commit_message: repo.commit_message ?? '{subject}',
    url: repo.url,
    folder: '',
    setup: { ...repo.setup, install: repo.setup.install ?? true, build: repo.setup.build ?? true },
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
