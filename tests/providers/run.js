// Installs the agent CLIs at their pinned versions, then runs these tests cut off from the network and from the user's
// environment. Arguments go to vitest. With --other-user, root runs them as another user, and anyone else as root.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const here = fileURLToPath(new URL('.', import.meta.url));
const modules = join(here, 'node_modules');
const home = mkdtempSync(join(tmpdir(), 'repoyoke-providers-'));
process.on('exit', () => rmSync(home, { recursive: true, force: true }));

/** Bubblewrap works differently for root, so the tests of what is granted run again as the other kind of user. */
const OTHER_USER = [
  '--unshare-user',
  ...(process.getuid() === 0 ? ['--uid', '1000', '--gid', '1000'] : ['--uid', '0', '--gid', '0', '--cap-add', 'ALL']),
];
const ABOUT_GRANTS = ['grants', 'sandbox'].map((name) => `tests/providers/${name}`);

/** These put a package's native program in place. They need no network. */
const INSTALL_SCRIPTS = { '@anthropic-ai/claude-code': 'install.cjs', 'opencode-ai': 'postinstall.mjs' };

function run(command, args, options) {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit', ...options });
  if (error) console.error(`Cannot run ${command}. These tests need Linux, and: apt install bubblewrap socat`);
  if (status !== 0) process.exit(status ?? 1);
}

function runIsolated(command, args, cwd, user = []) {
  const env = { HOME: home, LANG: 'C.UTF-8', PATH: [join(modules, '.bin'), process.env.PATH].join(delimiter) };
  run('bwrap', ['--dev-bind', '/', '/', '--unshare-net', '--die-with-parent', ...user, '--', command, ...args], {
    cwd,
    env,
  });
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
const chosen = process.argv.slice(2).filter((arg) => arg !== '--other-user');
const root = join(here, '../..');
const onlyOther = process.argv.includes('--other-user');
if (!onlyOther) runIsolated(process.execPath, [...vitest, ...chosen], root);
if (onlyOther || chosen.length === 0)
  runIsolated(process.execPath, [...vitest, ...(chosen.length > 0 ? chosen : ABOUT_GRANTS)], root, OTHER_USER);
