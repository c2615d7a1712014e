import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listFolder } from '@repoyoke/core/helpers';
import { readInside } from '@repoyoke/ecosystems';
import { existsInside, placeInside, writeInside } from '../files.ts';
import type { Job } from '../job.ts';
import { commandsOf, readManifest } from '../node/manifest.ts';
import { wayToLibrary, type Edge } from './edges.ts';
import { PACKAGE_NAME } from './node.ts';

// Libraries are laid over a finished install, and can be lifted off again. So one kept install serves with and without.

/** A path in the checkout, with a link to put there or the text of a file. */
type Entry = [path: string, content: { link: string } | { text: string }];

const PNP_MAP = '.pnp.cjs';

/** Gives the paths that it has covered. */
export async function layLibraries(
  { root, checkout }: Pick<Job, 'root' | 'checkout'>,
  edges: Edge[],
): Promise<string[]> {
  const of = (ecosystem: string): Edge[] => edges.filter(({ need }) => need.ecosystem === ecosystem);
  const entries = new Map(inVirtualEnvironment(root, of('python')));
  if (!existsInside(root, PNP_MAP)) for (const entry of of('node').flatMap(inNodeModules)) entries.set(...entry);
  else if (!(await checkout.files()).has(PNP_MAP))
    for (const entry of inPnpMap(root, of('node'))) entries.set(...entry);
  for (const [path, content] of entries) {
    const place = placeInside(root, path);
    if (existsInside(root, path)) {
      rmSync(join(root, hidingPlace(path)), { recursive: true, force: true });
      renameSync(place, join(root, hidingPlace(path)));
    }
    if ('link' in content) symlinkSync(content.link, place);
    else writeInside(root, path, content.text, 0o777);
  }
  return [...entries.keys()];
}

export function liftOff(root: string, paths: string[]): void {
  for (const path of paths) {
    rmSync(placeInside(root, path), { force: true });
    if (existsInside(root, hidingPlace(path))) renameSync(join(root, hidingPlace(path)), join(root, path));
  }
}

/** Yarn's own ignore rule, `.pnp.*`, covers the map's too. */
function hidingPlace(path: string): string {
  return join(dirname(path), `.${basename(path).replace(/^\./, '')}.unlinked`);
}

function inNodeModules(edge: Edge): Entry[] {
  const { need, library, offer } = edge;
  const modules = join(need.folder, 'node_modules');
  const path = join(modules, need.name);
  const commands = Object.entries(commandsOf(readManifest(library, offer.folder) ?? {}))
    .filter(([name, file]) => PACKAGE_NAME.test(name) && !name.includes('/') && /^[\w./-]+$/.test(file))
    .map(([name, file]): Entry => {
      // An install would make the file executable, which would change the library.
      const text = `#!/bin/sh\nfile="$(dirname "$0")/../${need.name}/${file}"\n[ -x "$file" ] && exec "$file" "$@"\nexec node "$file" "$@"\n`;
      return [join(modules, '.bin', name), { text }];
    });
  return [[path, { link: wayToLibrary(edge, dirname(path)) }], ...commands];
}

function inPnpMap(root: string, edges: Edge[]): Entry[] {
  const map = readInside(root, PNP_MAP) ?? '';
  const text = map.replaceAll(/(?<="packageLocation": ")[^"]*\/node_modules\/([^"]+)\/(?=")/g, (location, name) => {
    const edge = edges.find(({ need }) => need.package === name);
    return edge && !location.includes('__virtual__') ? `${wayToLibrary(edge, '.')}/` : location;
  });
  return text === map ? [] : [[PNP_MAP, { text }]];
}

/** `uv run` would undo an install of the library, but leaves a path file alone. The library's own packages come last. */
function inVirtualEnvironment(root: string, edges: Edge[]): Entry[] {
  const [target] = sitePackages(root);
  if (!target || edges.length === 0) return [];
  const lines = edges.flatMap(({ library, offer }) => {
    const folder = join(library.path, offer.folder);
    const sources = existsInside(folder, 'src') ? join(folder, 'src') : folder;
    return [
      `import sys; sys.path.insert(0, ${JSON.stringify(sources)})`,
      ...sitePackages(library.path).map((path) => join(library.path, path)),
    ];
  });
  return [[join(target, 'repoyoke-links.pth'), { text: `${[...new Set(lines)].join('\n')}\n` }]];
}

function sitePackages(root: string): string[] {
  return listFolder(join(root, '.venv/lib')).map((python) => join('.venv/lib', python, 'site-packages'));
}
