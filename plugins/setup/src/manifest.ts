import { readFileSync } from 'node:fs';
import { displayPath, messageOf, RepoyokeError } from '@repoyoke/core';
import type { RawPath, TaskRepo } from '@repoyoke/core';
import { diskPath, ifPresent } from '@repoyoke/core/helpers';

/** The parts of a package.json that set-up reads. */
export interface Manifest {
  packageManager?: string;
  scripts?: Record<string, string>;
  workspaces?: unknown;
  bin?: string | Record<string, string>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
  overrides?: unknown;
  resolutions?: unknown;
}

export function readManifest(repo: TaskRepo, path: RawPath = 'package.json'): Manifest | undefined {
  const bytes = ifPresent(() => readFileSync(diskPath(repo.path, path)));
  try {
    return bytes && (JSON.parse(new TextDecoder().decode(bytes)) as Manifest);
  } catch (error) {
    throw new RepoyokeError('command', `${repo.label(displayPath(path))} is not valid JSON: ${messageOf(error)}`, {
      reason: 'setup',
      hints: [`Mend it on ${repo.integrationBranch}, or give ${repo.name} "setup: { install: false, build: false }".`],
    });
  }
}

export function dependenciesOf(manifest: Manifest): Record<string, string> {
  return { ...manifest.dependencies, ...manifest.devDependencies, ...manifest.optionalDependencies };
}
