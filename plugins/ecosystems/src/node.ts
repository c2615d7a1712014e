import type { Argv, Installer } from './installer.ts';

// pnpm and bun would hard-link from their caches on Linux, and an edit in one task would reach every project.
// pnpm's `clone-or-copy` makes hard links too where it cannot clone.
const PNPM: Argv = ['pnpm', 'install', '--prefer-offline', '--package-import-method=copy', '--ignore-scripts'];
const BUN: Argv = ['bun', 'install', `--backend=${process.platform === 'darwin' ? 'clonefile' : 'copyfile'}`];
const YARN_1: Argv = ['yarn', 'install', '--prefer-offline', '--non-interactive'];
const NPM_FLAGS = ['--prefer-offline', '--no-audit', '--no-fund', '--ignore-scripts'];

const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall'];
const ALL_SCRIPTS = [...INSTALL_SCRIPTS, 'preprepare', 'prepare', 'postprepare'];
const WITH_PREPUBLISH = ALL_SCRIPTS.toSpliced(INSTALL_SCRIPTS.length, 0, 'prepublish');

/** `npm init` writes a test script that only fails. */
const TEST_SCRIPT = /"scripts"\s*:\s*\{[^]*?"test"\s*:\s*"(?!echo \\"Error)/;

function shared(
  program: string,
  test = `${program} test`,
): Pick<Installer, 'program' | 'manifest' | 'mend' | 'tests' | 'makes'> {
  return {
    program,
    manifest: 'package.json',
    mend: `${program} install`,
    tests: [['package.json', TEST_SCRIPT, test]],
    makes: /(^|\/)node_modules$|^\.pnp\.|^\.yarn(\/|$)/,
  };
}

export const NPM: Installer = {
  ...shared('npm'),
  lockfiles: ['package-lock.json', 'npm-shrinkwrap.json'],
  fetch: ['npm', 'ci', ...NPM_FLAGS],
  outdated: /can only install packages when .* in sync/,
  node: {
    resolve: ['npm', 'install', ...NPM_FLAGS],
    rebuild: { command: ['npm', 'rebuild'], by: 'folder' },
    scripts: { root: WITH_PREPUBLISH, workspace: ALL_SCRIPTS },
    folderFlag: '--prefix',
    linkProtocol: 'file:',
  },
};

export const NODE_INSTALLERS: Installer[] = [
  {
    ...shared('pnpm'),
    lockfiles: ['pnpm-lock.yaml'],
    fetch: [...PNPM, '--frozen-lockfile'],
    outdated: /ERR_PNPM_(OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH)/,
    node: {
      resolve: [...PNPM, '--no-frozen-lockfile'],
      rebuild: { command: ['pnpm', 'rebuild', '--recursive'], by: 'name' },
      scripts: { root: ALL_SCRIPTS, workspace: ALL_SCRIPTS },
      folderFlag: '--dir',
      linkProtocol: 'link:',
      checksBeforeRun: true,
    },
  },
  {
    ...shared('bun', 'bun run test'),
    lockfiles: ['bun.lock', 'bun.lockb'],
    fetch: [...BUN, '--frozen-lockfile', '--ignore-scripts'],
    install: BUN,
    outdated: /lockfile is frozen/,
    node: {
      resolve: [...BUN, '--ignore-scripts'],
      installsAnew: true,
      scripts: { root: ALL_SCRIPTS, workspace: ALL_SCRIPTS },
      folderFlag: '--cwd',
      linkProtocol: 'file:',
    },
  },
  {
    ...shared('yarn'),
    lockfiles: ['yarn.lock'],
    lockfileHolds: /^__metadata:/m,
    fetch: ['yarn', 'install', '--immutable', '--mode=skip-build'],
    install: ['yarn', 'install', '--immutable'],
    outdated: /lockfile would have been modified/,
    node: {
      resolve: ['yarn', 'install', '--no-immutable', '--mode=skip-build'],
      scripts: { root: INSTALL_SCRIPTS, workspace: INSTALL_SCRIPTS },
      runsScriptsAlone: true,
      folderFlag: '--cwd',
      linkProtocol: 'portal:',
      checksBeforeRun: true,
    },
  },
  {
    ...shared('yarn'),
    lockfiles: ['yarn.lock'],
    fetch: [...YARN_1, '--frozen-lockfile', '--ignore-scripts'],
    install: [...YARN_1, '--frozen-lockfile'],
    // For root it would keep its cache under /usr/local, which a sandbox does not grant.
    env: { FAKEROOTKEY: '1' },
    outdated: /lockfile needs to be updated/,
    node: {
      resolve: [...YARN_1, '--ignore-scripts'],
      installsAnew: true,
      scripts: { root: WITH_PREPUBLISH, workspace: INSTALL_SCRIPTS },
      folderFlag: '--cwd',
      linkProtocol: 'link:',
    },
  },
  NPM,
];
