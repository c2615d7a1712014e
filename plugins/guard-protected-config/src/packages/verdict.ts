import { displayPath } from '@repoyoke/core';
import type { CheckRequest, PluginContext, RawPath, TreeChange } from '@repoyoke/core';
import { listSome, readBlobs } from '@repoyoke/core/helpers';
import { nameOf } from '../policy.ts';
import type { Policy } from '../policy.ts';
import { onlyDependenciesDiffer } from './dependencies.ts';
import { isLockfile, manifestsBeside } from './families.ts';
import { unconfigured } from './registries.ts';
import { sourcesIn } from './sources.ts';
import type { Source } from './sources.ts';

/** Whether a changed manifest or lockfile may pass, and if not, what its finding should add. */
export interface Verdict {
  passes: boolean;
  remark?: string;
}

export async function judgePackageFile(
  request: CheckRequest,
  context: PluginContext<unknown>,
  { change, policy, pairedWith }: { change: TreeChange; policy: Policy; pairedWith: RawPath[] },
): Promise<Verdict> {
  const { rawPath, before, after } = change;
  const isPlainEdit = after?.mode === (before?.mode ?? '100644') && after.mode.startsWith('100');
  const isLock = isLockfile(displayPath(rawPath));
  if (!isPlainEdit || !(isLock || (before && policy.allowsDependencies))) return { passes: false };

  const blobs = await readBlobs(request.repo.git, before ? [before.id, after.id] : [after.id]);
  const [old, now] = [before, after].map((entry) => new TextDecoder().decode(entry ? blobs.get(entry.id) : undefined));
  if (!isLock) {
    const passes = await onlyDependenciesDiffer(nameOf(rawPath), old!, now!);
    return { passes, remark: 'More than dependencies from a registry changed' };
  }

  const followsManifest = [...pairedWith, ...manifestsBeside(rawPath)].some((path) => policy.allows(path));
  const [known = [], sources] = await Promise.all([old!, now!].map((text) => sourcesIn(displayPath(rawPath), text)));
  if (!sources)
    return { passes: followsManifest, remark: policy.allowsDependencies ? 'Its sources cannot be read' : undefined };
  const fresh = newAmong(sources, known);
  const origins = [...new Set(fresh.flatMap(({ origin }) => origin ?? []))];
  const others = new Set(fresh.flatMap(({ origin, address }) => (origin ? [] : address)));
  const foreign = [...others, ...(await unconfigured(origins, request.task, context))];
  if (foreign.length > 0) return { passes: false, remark: `Not from a configured registry: ${listSome(foreign)}` };
  return { passes: followsManifest || policy.allowsDependencies };
}

/** Those that the base's lockfile does not use. A registry that it uses counts as configured. */
function newAmong(sources: Source[], known: Source[]): Source[] {
  const familiar = new Set(known.flatMap(({ address, origin }) => [address, origin ?? address]));
  return sources.filter(({ address, origin }) => !familiar.has(address) && !familiar.has(origin ?? address));
}
