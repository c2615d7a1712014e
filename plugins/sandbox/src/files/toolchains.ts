import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Environment } from '@repoyoke/core';
import { homeFolder, xdgFolder } from '@repoyoke/provider-kit';
import { entriesOf, liesIn, statOf } from './view.ts';
import type { View } from './view.ts';

/** Where version managers keep what their shims start, and which version is chosen. */
const IN_HOME = [
  ['.rustup', '.pyenv', '.rbenv', '.nodenv', '.goenv', '.jenv', '.nvm', '.volta', '.asdf', '.sdkman', '.jdks'],
  [
    '.tool-versions',
    '.python-version',
    '.ruby-version',
    '.node-version',
    '.nvmrc',
    '.local/lib',
    '.bun/install/global',
  ],
].flat();
const IN_DATA = [
  'mise',
  'fnm',
  'uv/python',
  'uv/tools',
  'pnpm/global',
  'pnpm/.tools',
  'pnpm/nodejs',
  'gem/ruby',
  'direnv/allow',
];

const TOOLCHAIN_VARIABLE =
  /^((JAVA|JDK|GRADLE|MAVEN|M2|ANDROID|RUSTUP|VOLTA|GEM|CUDA)_HOME|(PYENV|RBENV|DOTNET|ANDROID_SDK|FLUTTER)_ROOT|(NVM|FNM|SDKMAN|ASDF|ASDF_DATA|MISE_DATA|UV_PYTHON_INSTALL|UV_TOOL)_DIR|(LD_LIBRARY_|LIBRARY_|PKG_CONFIG_|NODE_|GEM_|PYTHON|CLASS|C)PATH|GOROOT|VIRTUAL_ENV|CONDA_PREFIX|PIP_FIND_LINKS|TERMINFO)$/;
const AUTHORITIES_VARIABLE = /SSL_CERT_(FILE|DIR)$|CA_?(BUNDLE|CERTS|INFO|FILE)|^PIP_CERT$|SSL_ROOTS/i;

/** A folder that holds one of these beside its `bin` is an installation. */
const SIGNS_OF_INSTALLATION = ['lib', 'lib64', 'libexec', 'pkg/tool', 'pyvenv.cfg', 'conda-meta'];
const CREDENTIAL_FILE = /^(\.env(rc|\..+)?|credentials(\..+)?|\.(npm|net|pypi|conda)rc|auth\.json)$/;

/** Too large to look through, and their links stay within the system. */
const SYSTEM_PROGRAMS = ['/usr/bin', '/usr/sbin', '/bin', '/sbin', '/nix/store'];

/** Shows the programs that a command can start by name, with the installations that they belong to. */
export class Toolchains {
  readonly #view: View;
  readonly #env: Environment;
  /** Folders that hold much more than programs: neither they nor any above them is a toolchain. */
  readonly #tooWide: string[];
  readonly #searched = new Set<string>();

  constructor(view: View, env: Environment, tooWide: string[]) {
    this.#view = view;
    this.#env = env;
    const general = [
      homeFolder(env, '.local'),
      ...(['CONFIG', 'DATA', 'CACHE'] as const).map((kind) => xdgFolder(env, kind)),
    ];
    this.#tooWide = [...general, ...tooWide].flatMap((path) => view.resolve(path) ?? []);
  }

  showAll(): void {
    const env = this.#env;
    const named = Object.entries(env).flatMap(([name, value = '']) =>
      TOOLCHAIN_VARIABLE.test(name) || AUTHORITIES_VARIABLE.test(name) ? pathsIn(value) : [],
    );
    const managers = [
      ...IN_HOME.map((path) => homeFolder(env, path)),
      ...IN_DATA.map((path) => xdgFolder(env, 'DATA', path)),
    ];
    for (const path of [...managers, ...named]) this.#showInstallation(path);
    for (const folder of pathsIn(env.PATH)) this.#showPrograms(folder);
  }

  /** A program or a script, with the package or the installation around it. */
  showProgram(path: string): void {
    const real = this.#view.reach(path);
    if (!real || this.#view.shows(real)) return;
    const modules = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
    if (modules) this.#view.show(modules);
    else if (this.#isInstallation(dirname(real))) this.#showPrograms(dirname(real));
    this.#view.show(real);
  }

  #showPrograms(folder: string): void {
    const real = this.#view.reach(folder);
    if (!real || this.#searched.has(real) || liesIn(real, SYSTEM_PROGRAMS)) return;
    this.#searched.add(real);
    for (const part of this.#isInstallation(real) ? partsOf(dirname(real)) : []) this.#showInstallation(part);
    this.#showInstallation(real);
    for (const entry of entriesOf(real))
      if (entry.isSymbolicLink() && !CREDENTIAL_FILE.test(entry.name)) this.#showLinked(join(real, entry.name));
  }

  #showLinked(link: string): void {
    const real = this.#view.resolve(link);
    const stats = real ? statOf(real) : undefined;
    if (stats?.isFile() && stats.mode & 0o111) this.showProgram(link);
  }

  #isInstallation(programs: string): boolean {
    const top = dirname(programs);
    if (this.#isTooWide(top)) return false;
    if (basename(top) === 'node_modules' || basename(programs) === 'shims') return true;
    return /^(s|conda)?bin$/.test(basename(programs)) && SIGNS_OF_INSTALLATION.some((sign) => statOf(join(top, sign)));
  }

  #showInstallation(path: string): void {
    const real = this.#view.resolve(path);
    if (!real || !statOf(real) || this.#isTooWide(real)) return;
    const wasShown = this.#view.shows(real);
    this.#view.show(path);
    if (wasShown) return;
    const credentials = entriesOf(real).filter((entry) => entry.isFile() && CREDENTIAL_FILE.test(entry.name));
    for (const { name } of credentials) this.#view.hide(join(real, name));
    // Homebrew's services keep their data and sockets there.
    if (statOf(join(real, 'Cellar'))) this.#view.hide(join(real, 'var'));
  }

  #isTooWide(real: string): boolean {
    return this.#tooWide.some((folder) => liesIn(folder, [real]));
  }
}

/** A git checkout is somebody's project, of which only what a program needs is shown. Homebrew is one only by origin. */
function partsOf(installation: string): string[] {
  const has = (name: string): boolean => Boolean(statOf(join(installation, name)));
  if (!has('.git') || has('Cellar') || has('shims')) return [installation];
  return [...SIGNS_OF_INSTALLATION, 'share', 'node_modules'].map((name) => join(installation, name));
}

function pathsIn(list = ''): string[] {
  return list
    .split(delimiter)
    .filter(isAbsolute)
    .map((path) => resolve(path));
}
