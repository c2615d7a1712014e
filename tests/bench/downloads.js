import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const DEPENDENCIES = {
  'date-fns': '3.6.0',
  eslint: '8.57.1',
  express: '4.21.2',
  lodash: '4.17.21',
  react: '18.3.1',
  'react-dom': '18.3.1',
  typescript: '5.6.3',
  webpack: '5.97.1',
};

export const PEER = { name: 'agent-worktree', package: '@nekocode/agent-worktree-linux-x64', version: '0.13.6' };

/** Runs a command with no network at all: the peer checks for updates. */
export const WITHOUT_NETWORK = ['unshare', '--map-root-user', '--net'];

function install(folder, dependencies, flags = []) {
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name: 'bench', private: true, dependencies }));
  execFileSync('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund', ...flags], {
    cwd: folder,
    stdio: 'pipe',
  });
}

/**
 * The files of a repo with real dependencies, and the variables that let npm install them from a warm cache. The
 * lockfile has resolved addresses: without them `npm ci` is much slower, which would flatter repoyoke.
 */
export function downloadDependencies(scratch) {
  const [folder, cache] = [join(scratch, 'dependencies'), join(scratch, 'npm-cache')];
  install(folder, DEPENDENCIES, ['--cache', cache, '--omit-lockfile-registry-resolved=false']);
  const read = (name) => [name, readFileSync(join(folder, name))];
  const entries = readdirSync(join(folder, 'node_modules'), { recursive: true, withFileTypes: true });
  return {
    count: entries.filter((entry) => entry.isFile()).length,
    files: { ...Object.fromEntries(['package.json', 'package-lock.json'].map(read)), '.gitignore': 'node_modules/\n' },
    env: { npm_config_cache: cache, npm_config_offline: 'true', npm_config_update_notifier: 'false' },
  };
}

/** The peer's program, or undefined where it cannot run cut off from the network. */
export function downloadPeer(scratch) {
  const [command, ...args] = WITHOUT_NETWORK;
  if (process.arch !== 'x64' || spawnSync(command, [...args, 'true']).status !== 0) return undefined;
  const folder = join(scratch, 'peer');
  install(folder, { [PEER.package]: PEER.version });
  const program = join(folder, 'node_modules', PEER.package, 'bin', 'wt');
  return existsSync(program) ? program : undefined;
}
