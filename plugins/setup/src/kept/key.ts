import { createHash } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { displayPath } from '@repoyoke/core';
import type { PluginContext, RawPath, RepoRequest } from '@repoyoke/core';
import { diskPath, ifPresent, readIfPresent, realPath, statSignature } from '@repoyoke/core/helpers';
import type { Installer } from '../installers.ts';
import { dependenciesOf, readManifest } from '../manifest.ts';
import type { Manifest } from '../manifest.ts';

/** Files of the repo that decide what an install gives. */
const INPUTS = [
  /(^|\/)(package\.json|package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|bun\.lockb?|binding\.gyp)$/,
  /(^|\/)(\.npmrc|\.yarnrc|\.yarnclean|bunfig\.toml|\.nvmrc|\.node-version|\.tool-versions|\.?mise\.toml)$/,
  /^(patches|\.yarn)\//,
  /\.(patch|prisma)$/,
];
const HOME_INPUTS = ['.npmrc', '.yarnrc', '.bunfig.toml', '.tool-versions'];
const VARIABLES = /^(npm_config_|yarn_|bun_|node_env$|node_options$)|_skip_|_binary/i;

const LIFECYCLE_SCRIPT = /^((pre|post)?(install|prepare|dependencies)|prepublish)$/;
/** Scripts that only install git hooks, or apply patches that are among the inputs. */
const PREDICTABLE_SCRIPT = /^(npx )?(husky( install)?|lefthook install|simple-git-hooks|patch-package)( \|\| true)?$/;
const LOCAL_DEPENDENCY = /"((git\+)?file:|link:|portal:|\.\.?\/|~\/|\/|[^":]*\.(tgz|tar\.gz|tar)")/;

/**
 * A digest of whatever decides the install. It throws when that cannot be known, because the install runs the repo's
 * own code or takes packages from the disk.
 */
export async function installKey(
  { task, repo }: RepoRequest,
  installer: Installer,
  included: RawPath[],
  context: PluginContext<unknown>,
): Promise<string> {
  const paths = [...(await repo.inventory()).tracked.paths(), ...included];
  const inputs = paths.filter((path) => INPUTS.some((pattern) => pattern.test(path)));
  const hasWorkspaces = readManifest(repo)?.workspaces !== undefined;
  const manifests = hasWorkspaces ? inputs.filter((path) => /(^|\/)package\.json$/.test(path)) : ['package.json'];

  const hash = createHash('sha256');
  for (const path of manifests) {
    const manifest = readManifest(repo, path) ?? {};
    const exists = (file: string): boolean => existsSync(join(repo.path, dirname(displayPath(path)), file));
    if (!isPredictable(manifest) || exists('binding.gyp'))
      throw new Error(`${displayPath(path)} has an install script or a dependency on the disk`);
    // A workspace's command is linked only if its file is there.
    hash.update(
      String((typeof manifest.bin === 'string' ? [manifest.bin] : Object.values(manifest.bin ?? {})).map(exists)),
    );
  }
  for (const path of inputs)
    hash.update(`\0${path}\0`).update(ifPresent(() => readFileSync(diskPath(repo.path, path))) ?? '');

  const programs = await Promise.all(['node', installer.command[0]].map((name) => context.which(name)));
  const surroundings = [
    installer.command,
    [repo.commonDir, process.platform, process.arch, process.version],
    programs.map((file) => file && statSignature(realPath(file))),
    HOME_INPUTS.map((name) => readIfPresent(join(task.env.HOME ?? '/', name))),
    Object.entries(task.env)
      .filter(([name]) => VARIABLES.test(name))
      .map(String)
      .toSorted(),
    // The mode of a new folder shows the umask.
    statSync(repo.path).mode,
  ];
  return hash.update(JSON.stringify(surroundings)).digest('hex');
}

function isPredictable(manifest: Manifest): boolean {
  const sources = JSON.stringify([dependenciesOf(manifest), manifest.overrides, manifest.resolutions]);
  return (
    !LOCAL_DEPENDENCY.test(sources) &&
    Object.entries(manifest.scripts ?? {}).every(
      ([name, script]) => !LIFECYCLE_SCRIPT.test(name) || PREDICTABLE_SCRIPT.test(script),
    )
  );
}
