import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { RepoyokeError, type ConfigRequest, type ForeignConfig } from '@repoyoke/core';
import { isObject, readDataFile } from '@repoyoke/core/helpers';
import { EXEC_DEFAULTS_FILE, LOCAL_CONFIG_FILE, type Options } from './names.ts';
import { Reader, type Fields } from './reader.ts';
import { setupFor, translateRepo } from './repos.ts';
import { validationsByRepo } from './validations.ts';

const LIMIT_MB = 1;

/** One project of a SpecDojo config, as repoyoke's own config would say it. */
export async function readConfig(file: string, request: ConfigRequest<Options>): Promise<ForeignConfig> {
  const { top } = request;
  const shared = await readFields(file);
  const id = chooseProject(file, shared, request);
  const reader = new Reader();
  if (shared.version !== 1) reader.refuse('version', 'only version 1 is known.');

  const key = `projects.${id}`;
  const project = projectIn(shared, id, reader);
  const run = reader.fields(project.run, `${key}.run`);
  const localFile = join(top, LOCAL_CONFIG_FILE);
  const local = existsSync(localFile) ? projectIn(await readFields(localFile), id, reader) : {};
  const declared = new Map<unknown, Fields>();
  for (const repo of [project, local].flatMap(({ repos }) => reader.list(repos, `${key}.repos`))) {
    const fields = reader.fields(repo, `${key}.repos`);
    declared.set(fields.name, { ...declared.get(fields.name), ...fields });
  }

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

function chooseProject(file: string, config: Fields, { options, env }: ConfigRequest<Options>): string {
  const ids = isObject(config.projects) ? Object.keys(config.projects) : [];
  const id = options.project ?? (env.SPECDOJO_PROJECT || config.current_project || ids[0]);
  if (typeof id === 'string' && ids.includes(id)) return id;
  throw new RepoyokeError('config', `${file} has no project${id ? ` ${JSON.stringify(id)}` : ''}.`, {
    hints: [ids.length > 0 ? `Choose one with --project: ${ids.join(', ')}.` : 'Declare one under projects.'],
  });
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
