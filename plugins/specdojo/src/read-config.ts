import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { RepoyokeError, type ConfigRequest, type ForeignConfig } from '@repoyoke/core';
import { isObject, readDataFile, realPath } from '@repoyoke/core/helpers';
import { EXEC_DEFAULTS_FILE, LOCAL_CONFIG_FILE, type Options } from './names.ts';
import { Reader, type Fields } from './reader.ts';
import { setupFor, translateRepo } from './repos.ts';
import { validationsByRepo } from './validations.ts';

const LIMIT_MB = 1;

/** One project of a SpecDojo config, as repoyoke's own config would say it. */
export async function readConfig(file: string, request: ConfigRequest<Options>): Promise<ForeignConfig> {
  const { top } = request;
  const shared = await readFields(file);
  const localFile = join(top, LOCAL_CONFIG_FILE);
  const layers = [shared, existsSync(localFile) ? await readFields(localFile) : {}];
  const id = chooseProject(file, layers, request);
  const reader = new Reader();
  if (shared.version !== 1) reader.refuse('version', 'only version 1 is known.');

  const key = `projects.${id}`;
  const project = projectIn(shared, id, reader);
  const run = reader.fields(project.run, `${key}.run`);
  const declared = reposOf(layers, id, reader);

  const named = reader.text(run.exec_defaults ?? run.agent_config, `${key}.run.exec_defaults`);
  const defaultsFile = resolve(top, named ?? EXEC_DEFAULTS_FILE);
  const defaults = named || existsSync(defaultsFile) ? await readFields(defaultsFile) : {};
  const validations = validationsByRepo(reader, { defaults, run, key, repos: ['project', ...declared.keys()] });
  const repos = Array.from(declared, ([name, repo]) => ({
    ...translateRepo(reader, repo, { top, project: id, key: `${key}.repos.${name}` }),
    validate: validations.get(name),
  }));
  const base = reader.text(run.worktree_base, `${key}.run.worktree_base`);
  reader.throwProblems(file);
  const content = { worktree_base: base, setup: setupFor(top, {}), validate: validations.get('project'), repos };
  return { file, content, remember: { project: id } };
}

/** In a product's checkout, a project that has the product comes before one that is only the default. */
function chooseProject(file: string, layers: Fields[], { top, product, options, env }: ConfigRequest<Options>): string {
  const { projects, current_project: current } = layers[0]!;
  const ids = isObject(projects) ? Object.keys(projects) : [];
  const usual = env.SPECDOJO_PROJECT || current || ids[0];
  const hasProduct = (id: unknown): boolean =>
    Array.from(reposOf(layers, String(id), new Reader()).values()).some(
      ({ path }) => realPath(resolve(top, String(path))) === product,
    );
  const id = options.project ?? ((product && [usual, ...ids].find(hasProduct)) || usual);
  if (typeof id === 'string' && ids.includes(id)) return id;
  throw new RepoyokeError('config', `${file} has no project${id ? ` ${JSON.stringify(id)}` : ''}.`, {
    hints: [ids.length > 0 ? `Choose one with --project: ${ids.join(', ')}.` : 'Declare one under projects.'],
  });
}

/** By name. A later layer replaces single keys of a repo, or adds a repo. */
function reposOf(layers: Fields[], id: string, reader: Reader): Map<unknown, Fields> {
  const key = `projects.${id}.repos`;
  const repos = new Map<unknown, Fields>();
  for (const entry of layers.flatMap((layer) => reader.list(projectIn(layer, id, reader).repos, key))) {
    const fields = reader.fields(entry, key);
    repos.set(fields.name, { ...repos.get(fields.name), ...fields });
  }
  return repos;
}

function projectIn(config: Fields, id: string, reader: Reader): Fields {
  return reader.fields(reader.fields(config.projects, 'projects')[id], `projects.${id}`);
}

async function readFields(file: string): Promise<Fields> {
  const reader = new Reader();
  const fields = reader.fields(await readDataFile(file, LIMIT_MB), 'the top level');
  reader.throwProblems(file);
  return fields;
}
