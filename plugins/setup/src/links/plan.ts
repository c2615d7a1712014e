import { readInside } from '@repoyoke/ecosystems';
import type { Job } from '../job.ts';
import { readManifest } from '../node/manifest.ts';
import { checkoutNamed, isLocked, isMetByBase, survey, type Edge } from './edges.ts';

export interface LinkPlan {
  edges: Edge[];
  /** Those that the package manager itself must take from the library's folder. That edits the manifest, so only a room has any. */
  redirects: Edge[];
}

/** How this checkout gets the libraries that it is to be linked with. Those that it names by path come with its install. */
export async function planLinks(job: Job): Promise<LinkPlan> {
  const wanted = job.links.filter(({ byPath }) => !byPath);
  if (wanted.length === 0) return { edges: [], redirects: [] };
  const libraries = [...new Set(wanted.map(({ library }) => library))].map((name) => checkoutNamed(job.site, name));
  const edges = (await survey([job.checkout, ...libraries])).edges.filter(
    ({ consumer, library, need }) =>
      consumer === job.checkout &&
      wanted.some((link) => link.library === library.name && link.package === need.package),
  );
  const redirects: Edge[] = [];
  for (const edge of job.room ? edges.filter(({ need }) => need.ecosystem !== 'go') : [])
    if ((await outgrowsYarnMap(job, edge)) || !isLocked(edge) || !(await isMetByBase(job.task, edge)))
      redirects.push(edge);
  return { edges, redirects };
}

/** With Plug'n'Play a library gets only the dependencies that its locked version has, and a tracked map stays as it is. */
async function outgrowsYarnMap({ root, checkout }: Job, { need, library, offer }: Edge): Promise<boolean> {
  const lockfile = (need.ecosystem === 'node' && readInside(root, 'yarn.lock')) || '';
  const hasModules = /^nodeLinker:\s*["']?(node-modules|pnpm)/m.test(readInside(root, '.yarnrc.yml') ?? '');
  if (hasModules || !/^__metadata:/m.test(lockfile)) return false;
  const { dependencies = {}, peerDependencies } = readManifest(library, offer.folder) ?? {};
  const entry = lockfile.split(/\r?\n\r?\n/).find((text) => text.includes(`resolution: "${need.package}@npm:`)) ?? '';
  const locked = entry.replaceAll('"', '');
  return (
    Boolean(peerDependencies) ||
    locked.includes('peerDependencies:') ||
    Object.entries(dependencies).some(([name, range]) => !locked.includes(` ${name}: npm:${range}`)) ||
    (await checkout.files()).has('.pnp.cjs')
  );
}
