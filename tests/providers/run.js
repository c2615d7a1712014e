// Installs the agent CLIs at their pinned versions, then runs these tests cut off from the network and from the user's
// environment. Arguments go to vitest.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const here = fileURLToPath(new URL('.', import.meta.url));
const modules = join(here, 'node_modules');
const home = mkdtempSync(join(tmpdir(), 'repoyoke-providers-'));
process.on('exit', () => rmSync(home, { recursive: true, force: true }));

/** These put a package's native program in place. They need no network. */
const INSTALL_SCRIPTS = { '@anthropic-ai/claude-code': 'install.cjs', 'opencode-ai': 'postinstall.mjs' };

function run(command, args, options) {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit', ...options });
  if (error) console.error(`Cannot run ${command}. These tests need Linux, and: apt install bubblewrap socat`);
  if (status !== 0) process.exit(status ?? 1);
}

function runIsolated(command, args, cwd) {
  const env = { HOME: home, LANG: 'C.UTF-8', PATH: [join(modules, '.bin'), process.env.PATH].join(delimiter) };
  run('bwrap', ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent', '--', command, ...args], { cwd, env });
}

function install() {
  const stamp = join(modules, '.installed-lockfile');
  const wanted = readFileSync(join(here, 'package-lock.json'), 'utf8');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  run('npm', ['ci', '--ignore-scripts', '--prefix', here], { cwd: here });
  for (const [name, script] of Object.entries(INSTALL_SCRIPTS))
    runIsolated(process.execPath, [script], join(modules, name));
  writeFileSync(stamp, wanted);
}

run('socat', ['-V'], { stdio: 'ignore' });
install();
const vitest = [
  'node_modules/vitest/vitest.mjs',
  'run',
  '--config',
  'tests/vitest.config.js',
  '--project',
  'providers',
];
runIsolated(process.execPath, [...vitest, ...process.argv.slice(2)], join(here, '../..'));
