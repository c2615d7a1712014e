import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { RepoyokeError, type CommandInput, type CommandOutput, type PluginContext } from '@repoyoke/core';
import { gitFolderOf, isInside, printable, realPath, table, userPath } from '@repoyoke/core/helpers';
import { askForPullRequests, askForSiblings } from './ask.ts';
import { configText, type Draft } from './config-text.ts';
import { repoNames, survey } from './survey.ts';

export async function init(input: CommandInput, context: PluginContext): Promise<CommandOutput> {
  const { config } = input.project;
  const top = config.project.source;
  if (config.file) {
    throw new RepoyokeError('refused', `${config.file} is already the config here, and init never overwrites one.`, {
      hints: ['Edit it, then check it with repoyoke doctor.'],
    });
  }
  const given = (input.args[0] as string[]).map((path) => realPath(userPath(path, process.cwd(), context.env)));
  const canAsk = given.length === 0 && !input.json && process.stdin.isTTY && process.stderr.isTTY;
  const paths = [...new Set(canAsk ? await askForSiblings(top) : given)].filter((path) => path !== top);
  refuseStrangers(paths);

  const project = await survey(context.git(top), top);
  const repos = await Promise.all(
    repoNames(paths).map(async (name, at) => {
      const path = paths[at]!;
      return { name, path: relative(top, path), ...(await survey(context.git(path), path)) };
    }),
  );
  const hasRemote = [project, ...repos].some(({ url }) => url);
  const pullRequests = input.options.pr === true || (hasRemote && canAsk && (await askForPullRequests()));
  const agents = await input.project.providers();
  const draft = { schema: schemaLink(top), agents, pullRequests, project, repos };
  const file = join(top, 'repoyoke.config.yaml');
  writeFileSync(file, configText(draft), { flag: 'wx' });
  return { data: { file, repos, provider: agents[0] ?? null }, text: printable(describe(file, draft)) };
}

function refuseStrangers(paths: string[]): void {
  const problems = paths
    .filter((path) => !gitFolderOf(path))
    .map((path) => `${path} is not the top of a git repository.`);
  if (problems.length === 0) return;
  throw new RepoyokeError('usage', `${problems.join('\n')} Nothing was written.`, {
    hints: ['Give the folders of your other checkouts.'],
  });
}

/** The bundle lies as deep in the package as this file does. */
function schemaLink(top: string): string {
  const file = fileURLToPath(new URL('../../../core/config.schema.json', import.meta.url));
  return isInside(file, top) ? relative(top, file) : pathToFileURL(file).href;
}

function describe(file: string, { agents, pullRequests, project, repos }: Draft): string {
  const all = [{ ...project, name: 'project' }, ...repos];
  const rows = all.map(({ name, integration_branch: branch = 'its current branch', url, validate }) => [
    `  ${name}`,
    `${pullRequests && url ? 'pull requests to' : 'lands on'} ${branch}`,
    validate.join(', ') || 'no validation found',
  ]);
  const offer = !pullRequests && all.some(({ url }) => url);
  return `Wrote ${file}
${table(rows)}

Agent: ${agents[0] ?? 'none found on PATH; install one, or set provider'}
${offer ? 'For pull requests in place of merges here, set integration: branch under defaults, as init --pr does.\n' : ''}
next: ${agents.length > 0 ? 'repoyoke run --prompt <text>' : 'repoyoke doctor'}
`;
}
