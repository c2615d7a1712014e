import { readInside } from '@repoyoke/ecosystems';
import { writeInside } from '../files.ts';
import type { Job } from '../job.ts';
import { isStateFile, type Install } from './install.ts';

/** Text files in which pnpm, uv and Poetry write down where they installed. */
const RELOCATABLE = [
  /(^|\/)node_modules\/(\.bin\/[^/]+|\.modules\.yaml|\.package-map\.json)$/,
  /^\.venv\/(bin\/[^/]+|pyvenv\.cfg|.*\/site-packages\/([^/]+\.pth|__editable__[^/]*\.py|[^/]+\/(direct_url\.json|RECORD)))$/,
];

/** Needs no quoting or escaping in a script, in JSON or in a URL. */
const PLAIN_PATH = /^[\w./-]+$/;

/** The files of a new install that hold the task's path. It throws if they could not all be rewritten for another task. */
export async function findPathFiles({ root, site, context }: Job, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const options = { cwd: root, env: { LC_ALL: 'C' } };
  const starts = paths.map((path) => `./${path}`);
  const [found, links] = await Promise.all([
    context.exec('grep', ['-rlF', '--exclude-dir=__pycache__', '-e', site.folder, ...starts], options),
    // The interpreter of a virtual environment lies outside the task.
    context.exec('find', [...starts, '-type', 'l', '-lname', '/*', '!', '-path', './.venv/bin/python*'], options),
  ]);
  if (found.exitCode === null || found.exitCode > 1 || links.exitCode !== 0) throw new Error('it cannot be searched');
  if (links.stdout) throw new Error(`${links.stdout.split('\n')[0]} is an absolute link`);
  const files = found.stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => line.slice('./'.length));
  const fixed = files.find(
    (file) =>
      !isStateFile(file) && (!RELOCATABLE.some((kind) => kind.test(file)) || /\0/.test(readInside(root, file) ?? '\0')),
  );
  if (fixed) throw new Error(`${fixed} holds the task's path`);
  return files;
}

export function canMove({ pathFiles, site }: Install, job: Job): boolean {
  return pathFiles.length === 0 || [site, job.site.folder].every((path) => PLAIN_PATH.test(path));
}

export function relocate({ root, site }: Job, install: Install): void {
  for (const path of install.pathFiles)
    writeInside(root, path, readInside(root, path)!.replaceAll(install.site, site.folder));
}
