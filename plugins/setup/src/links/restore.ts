import { join } from 'node:path';
import type { PluginContext, Task } from '@repoyoke/core';
import { realPath } from '@repoyoke/core/helpers';
import { existsInside } from '../files.ts';
import { survey, type Edge } from './edges.ts';
import { layLibraries } from './overlay.ts';

/** `npm install` puts the published package in a link's place. The next agent run must see the task's copy again. */
export async function restoreLinks({ site }: Task, { config }: PluginContext<unknown>): Promise<void> {
  const optedOut = [config.project, ...config.repos].filter(({ links }) => !links).map(({ name }) => name);
  const checkouts = site.checkouts.filter(({ name }) => !optedOut.includes(name));
  const displaced = (await survey(checkouts)).edges.filter(isDisplaced);
  for (const edge of displaced) await layLibraries({ root: edge.consumer.path, checkout: edge.consumer }, [edge]);
}

function isDisplaced({ consumer, library, need, offer }: Edge): boolean {
  const path = join(need.folder, 'node_modules', need.name);
  if (need.ecosystem !== 'node' || !existsInside(consumer.path, path)) return false;
  return realPath(join(consumer.path, path)) !== realPath(join(library.path, offer.folder));
}
