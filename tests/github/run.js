// Runs the tests that need gh and actionlint, in a network namespace with only loopback, a cleared environment and a
// new home, so that neither can reach GitHub or find a login.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const NEEDED = ['gh', 'actionlint', 'git-lfs', 'unshare'];

const PATH = [dirname(process.execPath), process.env.PATH].join(delimiter);
const missing = NEEDED.filter((name) => !PATH.split(delimiter).some((folder) => existsSync(join(folder, name))));
if (missing.length > 0) {
  console.error(`These tests need ${NEEDED.join(', ')} on PATH. Missing: ${missing.join(', ')}.`);
  process.exit(2);
}

const root = fileURLToPath(new URL('../..', import.meta.url));
const home = mkdtempSync(join(tmpdir(), 'repoyoke-github-'));
const namespace = process.getuid() === 0 ? ['--net'] : ['--net', '--map-current-user'];
const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'tests/github/vitest.config.js'];
const { status } = spawnSync('unshare', [...namespace, process.execPath, ...vitest, ...process.argv.slice(2)], {
  cwd: root,
  env: { PATH, HOME: home, LANG: 'C.UTF-8', NO_COLOR: process.env.NO_COLOR },
  stdio: 'inherit',
});
rmSync(home, { recursive: true, force: true });
process.exit(status ?? 1);
