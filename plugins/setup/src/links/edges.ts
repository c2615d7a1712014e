import { join, relative } from 'node:path';
import type { Checkout, Site, Task } from '@repoyoke/core';
import { isSetupFailure } from '../job.ts';
import type { Ecosystem, Need, Offer, Packages, PathNeed } from './ecosystem.ts';
import { go } from './go.ts';
import { node } from './node.ts';
import { python } from './python.ts';

/** A need that another repo of the site meets. */
export interface Edge {
  consumer: Checkout;
  library: Checkout;
  need: Need;
  offer: Offer;
}

const ECOSYSTEMS: Record<Need['ecosystem'], Ecosystem> = { node, python, go };
const NONE: Packages = { offers: [], needs: [], paths: [] };

/** The install names a manifest that is broken. */
function read(ecosystem: Ecosystem, checkout: Checkout): Promise<Packages> {
  return ecosystem.read(checkout).catch((error) => (isSetupFailure(error) ? NONE : Promise.reject(error)));
}

/** What these checkouts need from each other by name and version, and from any folder by path. */
export async function survey(
  checkouts: readonly Checkout[],
): Promise<{ edges: Edge[]; paths: [Checkout, PathNeed][] }> {
  const edges: Edge[] = [];
  const paths: [Checkout, PathNeed][] = [];
  for (const ecosystem of Object.values(ECOSYSTEMS)) {
    const all = await Promise.all(
      checkouts.map(async (checkout) => ({ checkout, ...(await read(ecosystem, checkout)) })),
    );
    const offered = new Map<string, { library: Checkout; offer: Offer }[]>();
    for (const { checkout: library, offers } of all)
      for (const offer of offers)
        offered.set(offer.package, [...(offered.get(offer.package) ?? []), { library, offer }]);
    for (const { checkout: consumer, needs, paths: own } of all) {
      for (const need of own) paths.push([consumer, need]);
      for (const need of needs) {
        const provider = offered.get(need.package)?.find(({ offer }) => ecosystem.accepts(need.range, offer.version));
        if (provider) edges.push({ consumer, need, ...provider });
      }
    }
  }
  return { edges, paths };
}

export function isLocked({ consumer, need }: Edge): boolean {
  return ECOSYSTEMS[need.ecosystem].isLocked(consumer.path, need);
}

/** Whether the library met the need before the task. Where only a tag has the version: whether the need was there before. */
export async function isMetByBase(task: Task, { consumer, library, need, offer }: Edge): Promise<boolean> {
  const { manifest, versionIn, accepts } = ECOSYSTEMS[need.ecosystem];
  async function onBase(checkout: Checkout, folder: string): Promise<string> {
    const { git, base } = task.repos.find(({ name }) => name === checkout.name)!;
    return (await git.attempt(['cat-file', 'blob', `${base}:${join(folder, manifest)}`])).stdout.toString();
  }
  if (!versionIn) return (await onBase(consumer, need.folder)).includes(`${need.package} ${need.range}`);
  const text = await onBase(library, offer.folder);
  return text !== '' && accepts(need.range, versionIn(text));
}

/** The relative path to the package from a folder of its consumer. */
export function wayToLibrary({ consumer, library, offer }: Edge, folder: string): string {
  return relative(join(consumer.path, folder), join(library.path, offer.folder));
}

export function checkoutNamed(site: Site, name: string): Checkout {
  return site.checkouts.find((checkout) => checkout.name === name)!;
}
