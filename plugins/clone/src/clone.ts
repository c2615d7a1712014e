import { RepoyokeError } from '@repoyoke/core';
import type { CommandOutput, Config, PluginContext, RepoConfig } from '@repoyoke/core';
import { configFolder, gitFolderOf, hideUrlCredentials, printable, table } from '@repoyoke/core/helpers';

interface Outcome {
  name: string;
  path: string;
  action: 'cloned' | 'present' | 'failed';
  problem?: string;
}

/** One at a time, since each may ask for a password. One that fails does not stop the others. */
export async function cloneMissing(config: Config, context: PluginContext): Promise<CommandOutput> {
  const repos: Outcome[] = [];
  // A repo that lies inside another comes after it: git clones only into an empty folder.
  for (const repo of config.repos.toSorted((a, b) => a.source.localeCompare(b.source))) {
    const { name, source: path } = repo;
    const isPresent = gitFolderOf(path) !== undefined;
    const problem = isPresent ? undefined : await clone(repo, config, context);
    repos.push({ name, path, action: isPresent ? 'present' : problem ? 'failed' : 'cloned', problem });
  }

  const rows = repos.map(({ name, path, action }) => [name, action, path]);
  const output = { data: { repos }, text: `${printable(table(rows)) || 'The config lists no other repos.'}\n` };
  const problems = repos.flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : []));
  if (problems.length === 0) return output;
  throw new RepoyokeError('config', problems.join('\n'), {
    hints: [`Check url and path in ${config.file}, and your access.`, 'repoyoke clone'],
    output,
  });
}

/** Resolves with what went wrong, if anything. */
async function clone(repo: RepoConfig, config: Config, context: PluginContext): Promise<string | undefined> {
  const { url, source, integration_branch: branch } = repo;
  if (!url) return `it has no url to clone ${source} from.`;
  const args = ['clone', '--quiet', ...(branch ? [`--branch=${branch}`] : []), '--', url, source];
  const { exitCode, stderr } = await context.git(configFolder(config)).attempt(args);
  return exitCode === 0 ? undefined : hideUrlCredentials(stderr.trim() || 'git clone was stopped.');
}
