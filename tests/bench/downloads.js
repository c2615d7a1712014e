import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const PEER = { name: 'agent-worktree', package: '@nekocode/agent-worktree-linux-x64', version: '0.13.6' };

/** Runs a command with no network at all: the peer checks for updates. */
export const WITHOUT_NETWORK = ['unshare', '--map-root-user', '--net'];

export function install(folder, dependencies, flags = []) {
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name: 'bench', private: true, dependencies }));
  execFileSync('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund', ...flags], {
    cwd: folder,
    stdio: 'pipe',
  });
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
