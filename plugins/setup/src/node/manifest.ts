import { join } from 'node:path';
import { messageOf } from '@repoyoke/core';
import type { Checkout } from '@repoyoke/core';
import { isObject } from '@repoyoke/core/helpers';
import { readInside } from '@repoyoke/ecosystems';
import { foldersMatching } from '../files.ts';
import { setupFailure } from '../job.ts';

export const DEPENDENCY_FIELDS = [
  'peerDependencies',
  'dependencies',
  'devDependencies',
  'optionalDependencies',
] as const;

/** The parts of a package.json that set-up reads. */
export interface Manifest extends Partial<Record<(typeof DEPENDENCY_FIELDS)[number], Record<string, string>>> {
  name?: string;
  version?: string;
  private?: boolean;
  scripts?: Record<string, string>;
  workspaces?: string[] | { packages?: string[] };
  bin?: string | Record<string, string>;
  overrides?: unknown;
  resolutions?: unknown;
}

/** The root package of a repo, whose folder is `.`, or one of its workspaces. */
export interface OwnPackage {
  folder: string;
  manifest: Manifest;
}

interface PnpmWorkspace {
  packages?: string[];
  catalog?: Record<string, string>;
  catalogs?: Record<string, Record<string, string>>;
}

export function readManifest({ name, path }: Pick<Checkout, 'name' | 'path'>, folder = '.'): Manifest | undefined {
  const file = join(folder, 'package.json');
  const text = readInside(path, file);
  try {
    return text === undefined ? undefined : { ...(JSON.parse(text.replace(/^\uFEFF/, '')) as Manifest) };
  } catch (error) {
    throw setupFailure(`${name}:${file} is not valid JSON: ${messageOf(error)}`);
  }
}

export function dependenciesOf(manifest: Manifest): Record<string, string> {
  const entries = DEPENDENCY_FIELDS.flatMap((field) => Object.entries(manifest[field] ?? {}));
  return Object.fromEntries(entries.filter(([, spec]) => typeof spec === 'string'));
}

export function commandsOf({ name = '', bin }: Manifest): Record<string, string> {
  return typeof bin === 'string' ? { [name.replace(/^.*\//, '')]: bin } : { ...bin };
}

export async function readPnpmWorkspace({ name, path }: Checkout): Promise<PnpmWorkspace> {
  const text = readInside(path, 'pnpm-workspace.yaml');
  if (!text) return {};
  const { default: yaml } = await import('js-yaml');
  try {
    return { ...(yaml.load(text) as PnpmWorkspace) };
  } catch (error) {
    throw setupFailure(`${name}:pnpm-workspace.yaml is not valid YAML: ${messageOf(error)}`);
  }
}

/** The workspaces, each after those that it depends on, and then the root. */
export async function ownPackages(checkout: Checkout): Promise<OwnPackage[]> {
  const root = readManifest(checkout);
  if (!root) return [];
  const listed = isObject(root.workspaces) ? root.workspaces.packages : root.workspaces;
  const folders = await foldersMatching(
    checkout,
    'package.json',
    (await readPnpmWorkspace(checkout)).packages ?? listed,
  );
  const workspaces = folders.map((folder) => ({ folder, manifest: readManifest(checkout, folder) ?? {} }));

  const byName = new Map(workspaces.map((own) => [own.manifest.name, own]));
  const ordered: OwnPackage[] = [];
  const seen = new Set<OwnPackage>();
  function visit(own: OwnPackage | undefined): void {
    if (!own || seen.has(own)) return;
    seen.add(own);
    for (const name of Object.keys(dependenciesOf(own.manifest))) visit(byName.get(name));
    ordered.push(own);
  }
  workspaces.forEach(visit);
  return [...ordered, { folder: '.', manifest: root }];
}
