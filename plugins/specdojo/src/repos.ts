import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Integration, RepoInput } from '@repoyoke/core';
import { CONFIG_FILE } from './names.ts';
import type { Fields, Reader } from './reader.ts';

/** `ff` asks for a history without merge commits, which a squash gives even when the branch has moved. */
const INTEGRATIONS = new Map<string, Integration>([
  ['merge', 'merge'],
  ['ff', 'squash'],
  ['branch-only', 'branch'],
]);

interface Place {
  top: string;
  project: string;
  /** Names the repo in a problem. */
  key: string;
}

export function translateRepo(reader: Reader, repo: Fields, { top, project, key }: Place): Partial<RepoInput> {
  const { name, path, setup, integration_branch: branch, integration_strategy: strategy = 'merge', ...rest } = repo;
  const { branch_template: branchTemplate, commit_subject_template: subjectTemplate, ...others } = rest;
  const { install, build, ...otherSteps } = reader.fields(setup, `${key}.setup`);
  reader.refuseOthers(others, key);
  reader.refuseOthers(otherSteps, `${key}.setup`);
  if ([install, build].some((step) => typeof (step ?? true) !== 'boolean'))
    reader.refuse(`${key}.setup`, 'install and build must be true or false.');

  const template = (value: unknown, setting: string, own: Record<string, string>): string | undefined => {
    const variables = new Map(Object.entries({ '{project}': project, '{id}': '{item}', ...own }));
    return reader
      .text(value, `${key}.${setting}`)
      ?.replaceAll(
        /\{\w*\}/g,
        (variable) =>
          variables.get(variable) ??
          reader.refuse(`${key}.${setting}`, `repoyoke has no counterpart of ${variable}.`) ??
          variable,
      );
  };
  const folder = reader.text(path, `${key}.path`);
  return {
    name: reader.text(name, `${key}.name`),
    path: folder,
    integration_branch: reader.text(branch, `${key}.integration_branch`),
    integration:
      INTEGRATIONS.get(String(strategy)) ??
      reader.refuse(`${key}.integration_strategy`, `repoyoke has no counterpart of ${JSON.stringify(strategy)}.`),
    // SpecDojo starts from the local branch, whatever the strategy.
    start_from: 'local',
    branch: template(branchTemplate, 'branch_template', { '{topic}': '{slug}' }),
    commit_message: template(subjectTemplate, 'commit_subject_template', { '{title}': '{subject}' }),
    setup: setupFor(resolve(top, folder ?? ''), { install, build }),
  };
}

/** Their build is SpecDojo's own, of a repo's documents, and not the package's `build` script. */
export function setupFor(checkout: string, { install, build }: Fields): RepoInput['setup'] {
  const hasBuild = [CONFIG_FILE, 'node_modules/.bin/specdojo'].every((file) => existsSync(join(checkout, file)));
  const isInstalled = install !== false;
  return {
    install: isInstalled,
    build: build !== false && isInstalled && hasBuild && ['node_modules/.bin/specdojo', 'build'],
  };
}
