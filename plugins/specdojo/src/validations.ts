import type { CommandSpec } from '@repoyoke/core';
import type { Fields, Reader } from './reader.ts';

/** Each stands for the npm script that has a colon in place of the dash. */
const IDS = `validate-schema typecheck test-unit test-integration lint-ts lint-fm lint-md lint-mermaid lint-d2
  format-check build`.split(/\s+/);

interface Sources {
  /** What `exec-defaults.yaml` holds. */
  defaults: Fields;
  run: Fields;
  /** Names the project in a problem. */
  key: string;
  repos: unknown[];
}

/** The shared list without the project's exclusions, and then the project's own. */
export function validationsByRepo(reader: Reader, { defaults, run, key, repos }: Sources): Map<unknown, CommandSpec[]> {
  const entriesOf = (list: unknown, where: string): { id: string; repo: unknown; where: string }[] =>
    reader.list(list, where).map((entry) => {
      const {
        id,
        repo = 'project',
        ...others
      } = typeof entry === 'string' ? ({ id: entry } as Fields) : reader.fields(entry, where);
      reader.refuseOthers(others, where);
      return { id: String(id), repo, where };
    });
  const pipeline = reader.fields(defaults.pipeline, 'pipeline of the exec defaults');
  const excluded = entriesOf(run.parent_validations_exclude, `${key}.run.parent_validations_exclude`);
  const shared = entriesOf(pipeline.parent_validations, 'pipeline.parent_validations of the exec defaults').filter(
    ({ id, repo }) => !excluded.some((other) => other.id === id && other.repo === repo),
  );

  const commands = new Map(repos.map((name) => [name, [] as CommandSpec[]]));
  for (const { id, repo, where } of [
    ...shared,
    ...entriesOf(run.parent_validations, `${key}.run.parent_validations`),
  ]) {
    if (!IDS.includes(id)) reader.refuse(where, `repoyoke has no counterpart of the validation "${id}".`);
    if (!commands.has(repo))
      reader.refuse(where, `"${id}" is for ${JSON.stringify(repo)}, which is no repo of ${key}.`);
    commands.get(repo)?.push(['npm', 'run', id.replace('-', ':')]);
  }
  return commands;
}
