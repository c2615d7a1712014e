import { join } from 'node:path';
import { parseJson } from '@repoyoke/core/helpers';
import { detectInstallers, readLockfile } from '@repoyoke/ecosystems';
import satisfies from 'semver/functions/satisfies.js';
import { dependenciesOf, ownPackages, readPnpmWorkspace, type Manifest } from '../node/manifest.ts';
import type { Ecosystem, Packages } from './ecosystem.ts';

const PATH_SPEC = /^(?:(?:file|link|portal):|(?=\.\.?\/|\/))(.+)$/;
const ALIAS = /^npm:(@?[^@]+)@(.+)$/;
/** A name becomes a path under `node_modules`. */
export const PACKAGE_NAME = /^(@[\w~-][\w.~-]*\/)?[\w~-][\w.~-]*$/;

export const node: Ecosystem = {
  async read(checkout) {
    const packages = await ownPackages(checkout);
    const { catalog, catalogs } = await readPnpmWorkspace(checkout);
    const ownNames = new Set(packages.map(({ manifest }) => manifest.name));
    const found: Packages = { offers: [], needs: [], paths: [] };
    for (const { folder, manifest } of packages) {
      if (manifest.name && !manifest.private)
        found.offers.push({ package: manifest.name, version: manifest.version, folder });
      for (const [name, written] of Object.entries(dependenciesOf(manifest))) {
        const list = /^catalog:(.*)/.exec(written)?.[1];
        const spec = list === undefined ? written : String((catalogs?.[list || 'default'] ?? catalog)?.[name]);
        const path = PATH_SPEC.exec(spec)?.[1];
        const [, real = name, range = spec.replace(/^npm:/, '')] = ALIAS.exec(spec) ?? [];
        if (path) found.paths.push({ manifest: join(folder, 'package.json'), package: name, path });
        else if (!ownNames.has(real) && PACKAGE_NAME.test(name))
          found.needs.push({ ecosystem: 'node', package: real, name, range, folder });
      }
    }
    return found;
  },

  accepts: (range, version = '') => satisfies(version, range === 'latest' ? '*' : range),

  isLocked(root, need) {
    const installer = detectInstallers(root).find((candidate) => candidate.node);
    const lockfile = (installer && readLockfile(root, installer)) ?? '';
    const name = `(?:${[need.name, need.package].join('|').replaceAll(/[^\w|@/-]/g, '\\$&')})`;
    const version = String.raw`(\d+\.\d+\.\d+[\w.+-]*)`;
    const entries = [
      // pnpm, bun and Yarn 2; Yarn 1; npm.
      String.raw`(?:^ {2}['/]?|\["|resolution: ")${name}@(?:npm:)?${version}`,
      String.raw`^"?${name}@.*\r?\n {2}version "${version}`,
      String.raw`(?:node_modules/|")${name}": ?\{[^{}]*?"version": ?"${version}`,
    ];
    return entries.some((entry) =>
      [...lockfile.matchAll(new RegExp(entry, 'gm'))].some(([, locked]) => node.accepts(need.range, locked)),
    );
  },

  manifest: 'package.json',
  versionIn: (text) => (parseJson(text) as Manifest | undefined)?.version,
};
