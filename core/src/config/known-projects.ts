import { join } from 'node:path';
import type { Config } from '../contract/config.ts';
import { isInside, readIfPresent, writePrivateFile } from '../support/files.ts';

// A product's git folder names the configs that have run a task in it, one to a line.

const FILE = 'repoyoke-projects';

export function knownProjects(commonDir: string): string[] {
  return readIfPresent(join(commonDir, FILE))?.split('\n').filter(Boolean) ?? [];
}

export function noteProject(commonDir: string, { file, project }: Config): void {
  const known = knownProjects(commonDir);
  // A config that lies elsewhere says nothing of which project it is for.
  if (!file || !isInside(file, project.source) || known.includes(file)) return;
  writePrivateFile(join(commonDir, FILE), `${[...known, file].join('\n')}\n`);
}
