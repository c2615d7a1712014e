// Makes a fresh clone runnable: installs the tools if they are missing or stale, then builds.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './paths.js';

/** @param {string} file */
const changedAt = (file) => statSync(join(ROOT, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  // Under `npm install -g`, this npm would inherit global mode and leave the tools out; and `ci` rejects allow-scripts.
  const { npm_config_allow_scripts: _, ...env } = process.env;
  const here = ['--global=false', '--location=project', '--dry-run=false', '--prefix', ROOT];
  execFileSync('npm', ['ci', '--ignore-scripts', '--include=dev', ...here], {
    cwd: ROOT,
    env,
    stdio: ['ignore', 2, 2],
  });
}
await import('./build.js');
