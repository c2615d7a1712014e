import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { writeFiles } from 'repoyoke/testing';
import { onTestFinished } from 'vitest';
import { fixture } from '../../support/fixture.js';
import { CLIS } from './clis.js';
import { startModel } from './model.js';

export const PROVIDERS = Object.keys(CLIS);
export const REPOS = ['project', 'app1', 'app2'];

const { dependencies } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));

export function pinnedVersion(provider) {
  return dependencies[CLIS[provider].package];
}

export function assertNoNetwork() {
  if (Object.keys(networkInterfaces()).join() !== 'lo')
    throw new Error('Run these tests with `npm run test:providers`.');
}

/** A program that fails as bubblewrap does where user namespaces are blocked. */
const BLOCKED_BWRAP = '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2\nexit 1\n';

/**
 * Three repos, a real CLI and a scripted model. Everything lies in the temp folder under an awkward name, and the base
 * is a symlink. `settings` are the user's own for that CLI.
 */
export async function scene(provider, { settings, options, noSandbox = false, ...rest } = {}) {
  assertNoNetwork();
  const cli = CLIS[provider];
  const model = await startModel();
  onTestFinished(model.stop);
  const entry = { [provider]: { model: cli.model, ...options } };
  const config = { provider, plugins: cli.acp ? { acp: { agents: entry } } : entry, ...rest.config };
  const w = fixture({ sandbox: true, prefix: 'work (x) [1] 日本語-', ...rest, config });
  mkdirSync(join(w.root, 'real base'));
  symlinkSync('real base', w.base);
  const own = typeof settings === 'function' ? settings(w) : settings;
  writeFiles(w.home, cli.home?.(model.url, own) ?? {});
  Object.assign(w.env, cli.env(model.url, own));
  if (noSandbox) {
    writeFiles(w.root, { 'bin/bwrap': BLOCKED_BWRAP });
    w.env.PATH = `${join(w.root, 'bin')}:${w.env.PATH}`;
  }

  const worktree = (task, repo) => join(realpathSync(w.base), task, repo);
  return {
    ...w,
    model,
    worktree,
    edit: cli.edit,
    shell: cli.shell,
    /** The model's calls that write into a folder: one by the edit tool, one by a child process of the shell. */
    writesTo: (folder) => [cli.edit(join(folder, 'edit.txt')), cli.shell(writeByChild(join(folder, 'shell.txt')))],
    written: (folder) => ['edit.txt', 'shell.txt'].filter((name) => existsSync(join(folder, name))),
    landed: (repo) =>
      w
        .git(repo, 'ls-tree', '--name-only', 'main')
        .split('\n')
        .filter((name) => name.endsWith('.txt')),
    runTask: (...flags) => w.json(['run', 'T-1', '--prompt', 'Do the task', '--timeout', '3m', ...flags]),
  };
}

/** The path is encoded so that no CLI can read it off the command line: only the OS can stop this write. */
export function writeByChild(file) {
  return `node -e 'fs.writeFileSync(Buffer.from("${Buffer.from(file).toString('hex')}", "hex"), "written")'`;
}
