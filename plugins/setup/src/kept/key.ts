import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { displayPath } from '@repoyoke/core';
import { readIfPresent, realPath, statSignature } from '@repoyoke/core/helpers';
import { readInside } from '@repoyoke/ecosystems';
import type { Installer } from '@repoyoke/ecosystems';
import type { Job } from '../job.ts';
import { commandsOf, dependenciesOf, ownPackages } from '../node/manifest.ts';

/** Files of the repo that decide what an install gives. */
const INPUTS = [
  /(^|\/)(package\.json|package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|bun\.lockb?|pnpm-(lock|workspace)\.yaml)$/,
  /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|\.yarnclean|bunfig\.toml|\.?pnpmfile\.[cm]?js|\.pnp\.[^/]+)$/,
  /(^|\/)(pyproject\.toml|(uv|poetry)\.(lock|toml)|Gemfile(\.lock)?|[^/]+\.gemspec|\.bundle\/config)$/,
  /(^|\/)(\.nvmrc|\.(node|python|ruby)-version|\.tool-versions|\.?mise\.toml)$/,
  /^(patches|\.yarn|vendor\/cache)\//,
  /\.(patch|prisma)$/,
];
const HOME_INPUTS = [
  '.npmrc',
  '.yarnrc',
  '.yarnrc.yml',
  '.bunfig.toml',
  '.tool-versions',
  '.config/pnpm/rc',
  '.config/pnpm/config.yaml',
  '.config/uv/uv.toml',
  '.bundle/config',
];
const VARIABLES = /^(p?npm_config_|yarn_|bun_|uv_|poetry_|bundle_|node_env$|node_options$)|_skip_|_binary/i;
const RUNTIMES: Record<string, string> = { 'package.json': 'node', 'pyproject.toml': 'python3', Gemfile: 'ruby' };

const FROM_DISK = /^((git\+)?file:|\.\.?\/|~\/|\/)|^[^:]*\.(tgz|tar\.gz|tar)$/;
/** Installing such a Python project copies its files, or runs its code. */
const BUILT_FROM_SOURCES =
  /source = \{ (directory|path) =|^type = "(directory|file)"|maturin|scikit.build|mesonpy|\.hooks\b|force-include|^dynamic\b|^\[tool\.poetry\.build\]/m;

/** A digest of whatever decides the install. It throws when that cannot be known. */
export async function installKey(job: Job, installers: Installer[], included: string[]): Promise<string> {
  const { task, repo, root, context } = job;
  const tracked = Array.from((await job.checkout.files()).paths()).filter(isInput);
  const inputs = [...tracked.map(displayPath), ...included.filter(isInput)];
  const hash = createHash('sha256');
  for (const path of inputs) hash.update(`\0${path}\0${readInside(root, path, 'latin1')}`);

  const names = installers.flatMap(({ program, manifest }) => [program, RUNTIMES[manifest]!]);
  const programs = await Promise.all(names.map((name) => context.which(name)));
  const surroundings = [
    installers.map(({ fetch, install }) => [fetch, install]),
    await Promise.all(
      installers.map((installer) => (installer.node ? nodeFacts(job, installer) : pythonFacts(job, installer))),
    ),
    [repo.commonDir, relative(job.site.folder, root), process.platform, process.arch, process.version],
    programs.map((file) => file && statSignature(realPath(file))),
    HOME_INPUTS.map((name) => readIfPresent(join(task.env.HOME ?? '/', name))),
    Object.entries(task.env)
      .filter(([name]) => VARIABLES.test(name))
      .map(String)
      .toSorted(),
    // The mode of a new folder shows the umask.
    statSync(root).mode,
  ];
  return hash.update(JSON.stringify(surroundings)).digest('hex');
}

function isInput(path: string): boolean {
  return INPUTS.some((pattern) => pattern.test(path));
}

/** What the install reads of the folders that it links to: the manifest, and whether each command's file is there. */
async function nodeFacts(job: Job, { program }: Installer): Promise<unknown[]> {
  const linksFolders = program === 'npm' && !/^\s*install-links/m.test(readInside(job.root, '.npmrc') ?? '');
  return (await ownPackages(job.checkout)).map(({ folder, manifest }) => {
    const specs = Object.values(dependenciesOf(manifest));
    const forced = JSON.stringify([manifest.overrides, manifest.resolutions]).split('"');
    const linked = [...specs, ...forced].flatMap((spec) => {
      const isLink = /^(link|portal):/.test(spec) || (linksFolders && FROM_DISK.test(spec));
      if (!isLink && !FROM_DISK.test(spec)) return [];
      const text = isLink && textInSite(job, join(folder, spec.replace(/^\w+:/, ''), 'package.json'));
      if (!text) throw new Error(`${spec} is copied from the disk`);
      return text;
    });
    return [
      linked,
      Object.values(commandsOf(manifest)).map((file) => existsSync(join(job.root, folder, String(file)))),
    ];
  });
}

function pythonFacts(job: Job, { manifest, lockfiles }: Installer): unknown[] {
  if (manifest !== 'pyproject.toml') return [];
  const lockfile = readInside(job.root, lockfiles[0]!) ?? '';
  const editable = Array.from(lockfile.matchAll(/source = \{ editable = "(.+?)"/g), ([, folder]) => folder!);
  return [...new Set(['.', ...editable])].map((folder) => {
    const text = textInSite(job, join(folder, manifest)) ?? '';
    if (BUILT_FROM_SOURCES.test(`${lockfile}\n${text}`) || textInSite(job, join(folder, 'setup.py')) !== undefined)
      throw new Error(`${join(folder, manifest)} is built from its sources`);
    // An editable install points at the folder in which it finds the package.
    const name = /^name = "(.+)"/m.exec(text)?.[1]?.replaceAll(/[-.]/g, '_').toLowerCase() ?? '';
    return [text, ['src', name, `src/${name}`].map((path) => existsSync(join(job.root, folder, path)))];
  });
}

function textInSite({ root, site }: Job, path: string): string | undefined {
  return readInside(site.folder, relative(site.folder, resolve(root, path)));
}
