import { dirname, join } from 'node:path';
import type { Checkout } from '@repoyoke/core';
import { readInside } from '@repoyoke/ecosystems';
import { existsInside, trackedNamed } from '../files.ts';
import type { Ecosystem, Packages } from './ecosystem.ts';

export interface GoModule {
  folder: string;
  /** The words of each directive of this kind, in a block or on a line of its own. */
  directives(verb: string): string[][];
}

export async function goModules(checkout: Checkout): Promise<GoModule[]> {
  const manifests = await trackedNamed(checkout, 'go.mod');
  return manifests
    .filter((path) => !/(^|\/)(testdata|vendor|[._][^/]*)\//.test(path))
    .map((path) => {
      const text = (readInside(checkout.path, path) ?? '').replaceAll(/\/\/.*|["\r]/g, '');
      const directives = (verb: string): string[][] =>
        [...text.matchAll(new RegExp(String.raw`^\s*${verb}\b\s*(?:\(([^)]*)\)|(.+))`, 'gm'))]
          .flatMap(([, block, line]) => (block ?? line!).split('\n'))
          .map((line) => line.trim().split(/\s+/))
          .filter(([first]) => first);
      return { folder: dirname(path), directives };
    });
}

export const go: Ecosystem = {
  manifest: 'go.mod',

  async read(checkout) {
    const modules = await goModules(checkout);
    const offers = modules.flatMap(({ folder, directives }) =>
      directives('module').map(([name]) => ({ package: name!, folder })),
    );
    const found: Packages = { offers, needs: [], paths: [] };
    for (const { folder, directives } of modules) {
      const replaced = directives('replace');
      for (const words of replaced.filter((line) => /^\.{0,2}\/|^\.\.$/.test(line.at(-1)!)))
        found.paths.push({ manifest: join(folder, 'go.mod'), package: words[0]!, path: words.at(-1)! });
      const settled = new Set([...replaced.map(([name]) => name), ...offers.map((offer) => offer.package)]);
      for (const [name = '', range = ''] of directives('require'))
        if (!settled.has(name)) found.needs.push({ ecosystem: 'go', package: name, name, range, folder });
    }
    return found;
  },

  // A major version is part of the module's name, and any later version of that name will do.
  accepts: () => true,

  isLocked: (root, { folder, package: name, range }) =>
    existsInside(root, join(folder, 'vendor', name)) ||
    new RegExp(`^${`${name} ${range}`.replaceAll(/\W/g, '\\$&')}[ /]`, 'm').test(
      readInside(root, join(folder, 'go.sum')) ?? '',
    ),
};
