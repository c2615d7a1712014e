import { readInside } from '@repoyoke/ecosystems';
import { existsInside } from '../files.ts';
import type { Job } from '../job.ts';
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
    if (usesPlugAndPlay(job, edge) || !isLocked(edge) || !(await isMetByBase(job.task, edge))) redirects.push(edge);
  return { edges, redirects };
}

/** Yarn's map knows only the dependencies of the locked version. */
function usesPlugAndPlay({ root }: Job, { need }: Edge): boolean {
  if (need.ecosystem !== 'node' || !existsInside(root, 'yarn.lock')) return false;
  const settings = readInside(root, '.yarnrc.yml') ?? '';
  return (
    /^__metadata:/m.test(readInside(root, 'yarn.lock') ?? '') &&
    !/^nodeLinker:\s*["']?(node-modules|pnpm)/m.test(settings)
  );
}
