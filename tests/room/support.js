import { spawnSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { fixture } from '../support/fixture.js';

export const REQUEST = { prompt: 'Do the task', provider: 'command' };

/** A project with the one product `app`, which has these settings and files. */
export function withApp(settings, files = {}, config = {}) {
  return fixture({
    products: ['app'],
    files: { app: files },
    config: { repos: [{ name: 'app', path: '../app', ...settings }], ...config },
  });
}

export function passesInFreshClone(w, repo, command) {
  const cwd = mkdtempSync(join(w.root, 'clone-'));
  w.git(repo, 'clone', '--quiet', '.', cwd);
  return spawnSync('sh', ['-c', command], { cwd, env: w.env }).status === 0;
}
