export type Argv = [program: string, ...args: string[]];

/** One package manager. */
export interface Installer {
  program: string;
  /** Of the installers that share a manifest, a repo gets one. */
  manifest: string;
  lockfiles: string[];
  /** Tells apart tools that share a lockfile name. */
  lockfileHolds?: RegExp;
  /** Fails if the lockfile lags behind the manifest. For a tool whose install would not notice. */
  verify?: Argv;
  /** Gets the packages and runs none of their code, so it may see the registries' credentials. */
  fetch: Argv;
  /** Makes `fetch` a first attempt, for lockfiles that match. `install` does the rest, or all. */
  fetchIf?: RegExp;
  /** The install with the packages' own code, if `fetch` leaves any to run. */
  install?: Argv;
  /** Makes the project take a package from the folder that follows, which changes its manifest and lockfile. */
  redirect?: Argv;
  env?: Record<string, string>;
  /** Files that are written before the install, unless they exist. */
  settings?: Record<string, string>;
  /** What an install adds to the checkout. */
  makes?: RegExp;
  /** The default of `setup.cache`. */
  cache?: string[];
  /** How its output says that the lockfile lags behind the manifest, and what mends that. */
  outdated: RegExp;
  mend: string;
  /** Usual test commands, each with a file and what that must hold. The first that fits counts. */
  tests: [file: string, holds: RegExp, command: string][];
  node?: NodeManager;
}

export interface NodeManager {
  /** `fetch`, for a manifest that the lockfile does not cover. */
  resolve: Argv;
  /** Runs the install scripts of the dependencies that follow, given by folder or by name. Otherwise `install` does. */
  rebuild?: { command: Argv; by: 'folder' | 'name' };
  /** `install` runs no scripts over what `fetch` has unpacked. */
  installsAnew?: boolean;
  /** The scripts of the repo's own packages that an install runs. */
  scripts: { root: string[]; workspace: string[] };
  /** `run` leaves out `pre` and `post` scripts. */
  runsScriptsAlone?: boolean;
  folderFlag: string;
  /** How a manifest asks for a folder. */
  linkProtocol: string;
  /** `run` first compares the manifest with what is installed. */
  checksBeforeRun?: boolean;
}
