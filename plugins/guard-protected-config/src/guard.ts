import { hash } from 'node:crypto';
import { displayPath } from '@repoyoke/core';
import type {
  BaselineRequest,
  CheckRequest,
  PluginContext,
  RawPath,
  RepoRequest,
  CountedChange,
  TaskRepo,
} from '@repoyoke/core';
import { SYMLINK_MODE } from '@repoyoke/core/helpers';
import { checkFiltered } from './filtered.ts';
import { covering } from './globs.ts';
import { leavesTree, Links } from './links.ts';
import { describeManifest } from './manifest.ts';
import { captureOnDisk, checkOnDisk } from './on-disk.ts';
import type { Options } from './options.ts';
import { ownFiles } from './own-files.ts';
import { pairsAmong } from './packages/families.ts';
import { judgePackageFile } from './packages/verdict.ts';
import { policyFor } from './policy.ts';
import { PLACEHOLDERS } from './rules.ts';
import { inTree } from './view.ts';
import type { View } from './view.ts';

type Context = PluginContext<Options>;

/** Each summary of a manifest costs git calls. */
const MOST_SUMMARIES = 50;
const EMPTY_BLOBS = ['sha1', 'sha256'].map((algorithm) => hash(algorithm, 'blob 0\0'));
const isPlaceholder = covering(PLACEHOLDERS);

/** The merged tree is not on disk, so it needs no second walk. */
const lastViews = new WeakMap<TaskRepo, View>();

export async function capture(request: BaselineRequest, context: Context): Promise<void> {
  if (request.moment === 'after-setup') captureOnDisk(request, await viewOf(request, context));
  else await ownFiles(request, context);
}

export async function check(request: CheckRequest, context: Context): Promise<void> {
  if (request.merged && request.changes.length === 0) return;
  const view = (request.merged && lastViews.get(request.repo)) || (await viewOf(request, context));
  lastViews.set(request.repo, view);
  await checkChanges(request, context, view);
  if (request.merged) return;
  await checkOnDisk(request, view);
  await checkFiltered(request, view);
}

async function viewOf(request: RepoRequest, context: Context): Promise<View> {
  const { repo } = request;
  const [policy, inventory] = await Promise.all([policyFor(request, context), repo.inventory()]);
  const untracked = inventory.untracked.filter((path) => policy.describe(path, true));
  const paths = [...untracked, ...inventory.tracked.withMode(SYMLINK_MODE)];
  return { policy, inventory, links: new Links(repo.path, paths, policy) };
}

/** The protected paths that the snapshot, or the merged tree, changes. */
async function checkChanges(
  request: CheckRequest,
  context: Context,
  { policy, links, inventory }: View,
): Promise<void> {
  const { task, repo, changes, merged, report } = request;
  const hits: { change: CountedChange; what: string; folder: RawPath | undefined }[] = [];
  for (const change of changes) {
    const { rawPath, before, after } = change;
    const isLink = before?.mode === SYMLINK_MODE || after?.mode === SYMLINK_MODE;
    const what = links.describe(rawPath, isLink) ?? policy.describeTracked(rawPath);
    if (what && !before && EMPTY_BLOBS.includes(after!.id) && isPlaceholder(displayPath(rawPath))) {
      task.warn(`${repo.label(displayPath(rawPath))} is new and empty. An agent's sandbox may have left it behind`);
    } else if (what) {
      hits.push({ change, what, folder: policy.foreignFolder(rawPath) });
    } else if (after?.mode === SYMLINK_MODE && !merged && !policy.allows(rawPath) && leavesTree(repo.path, rawPath)) {
      report({ rawPath, message: 'A symlink that points outside the repo' });
    } else if (before && policy.validationScripts.has(displayPath(rawPath))) {
      request.note({ rawPath, message: 'Changes a script that a validation runs' });
    }
  }

  // A folder that the base already tracks holds sources, even if it is called `build`.
  const sources = await inTree(
    repo.git,
    request.from,
    hits.flatMap(({ folder }) => folder ?? []),
  );
  const blocked = hits.filter(({ folder }) => !folder || sources.has(folder));
  const changed = blocked.length > 0 ? changes.map(({ rawPath }) => rawPath) : [];
  const pairs = pairsAmong(changed, (path) => inventory.tracked.has(path));
  for (const [position, { change, what }] of blocked.entries()) {
    const { rawPath } = change;
    const pairedWith = pairs.get(rawPath) ?? [];
    const isLinkedTo = links.describe(rawPath) !== policy.describe(rawPath);
    const verdict =
      policy.isPackageFile(rawPath) && !isLinkedTo
        ? await judgePackageFile(request, context, { change, policy, pairedWith })
        : undefined;
    if (verdict?.passes) continue;
    const verb = change.before ? (change.after ? 'Changed' : 'Deleted') : 'Added';
    const keys = position < MOST_SUMMARIES ? await describeManifest(repo.git, change) : '';
    const remark = verdict?.remark ? `. ${verdict.remark}` : '';
    const message = `${verb}${merged ? ' by the merge' : ''} (${what})${keys}${remark}`;
    report({ rawPath, message, settledWith: pairedWith });
  }
}
