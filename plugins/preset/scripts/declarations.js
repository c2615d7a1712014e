import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { DIST, ROOT } from './paths.js';

/** Runs tsc, then points imports of workspaces at their declarations: an installed repoyoke has no workspaces. */
export function writeDeclarations() {
  execFileSync(join(ROOT, 'node_modules/.bin/tsc'), { cwd: ROOT, stdio: ['ignore', 2, 2] });
  const types = join(DIST, 'types');
  for (const name of readdirSync(types, { recursive: true }).filter((path) => path.endsWith('.d.ts'))) {
    const file = join(types, name);
    const local = (workspace, entry = 'index') =>
      join(types, workspace === 'core' ? 'core' : `plugins/${workspace}`, `src/${entry}.js`);
    const text = readFileSync(file, 'utf8')
      .replaceAll(
        /(?<=['"])@repoyoke\/([\w-]+)(?:\/(\w+))?(?=['"])/g,
        (_, workspace, entry) => `./${relative(dirname(file), local(workspace, entry))}`,
      )
      .replaceAll(/(?<=['"]\.[\w./-]+)\.ts(?=['"])/g, '.js');
    writeFileSync(file, text);
  }
}
