import { displayPath } from '@repoyoke/core';
import type { CheckRequest, RawPath, RepoRequest, RevertOutcome, RevertRequest } from '@repoyoke/core';
import { ignoredAmong, nulTerminated, parentsOf } from '@repoyoke/core/helpers';
import { digest, memory } from './memory.ts';

const FORCED = 'Ignored by git, but added by force, so it would be committed';
const EXPOSED = 'Set-up left this as an ignored path. It is no longer ignored, so it would be committed';

/** The ignored files and dependency folders that set-up left, such as `.env`. */
const ignoredAtStart = memory<RawPath[]>('ignored');
/** The added files that were last found in order, since a run checks the same ones again before it lands. */
const lastPassed = memory<string>('added');

export async function captureIgnored(request: RepoRequest): Promise<void> {
  const { untracked, disposable } = await request.repo.inventory();
  const ignored = await ignoredAmong(request.repo, [...untracked, ...disposable]);
  if (ignored.length > 0) ignoredAtStart(request).write(ignored);
}

/** Ignored files that would land, through `git add -f` or because their ignore rule is gone. */
export async function checkIgnored(request: CheckRequest): Promise<void> {
  const { repo, changes, report } = request;
  const added = changes.filter(({ before }) => !before).map(({ rawPath }) => rawPath);
  if (added.length === 0 || lastPassed(request).read() === digest(added)) return;

  const { tracked } = await repo.inventory();
  const staged = added.filter((path) => tracked.has(path));
  const forced = new Set(await ignoredAmong(repo, staged));
  for (const rawPath of forced) report({ rawPath, message: FORCED, reason: 'forced' });

  const wasIgnored = new Set(ignoredAtStart(request).read());
  const outermost = (path: RawPath): RawPath[] =>
    [...parentsOf(path), path].filter((part) => wasIgnored.has(part)).slice(0, 1);
  const exposed = new Set(added.filter((path) => !forced.has(path)).flatMap(outermost));
  for (const path of exposed) report({ subject: displayPath(path), message: EXPOSED, reason: 'exposed' });

  if (forced.size + exposed.size === 0) lastPassed(request).write(digest(added));
}

/** Either way the file stays on disk. */
export async function revertIgnored({ repo, finding }: RevertRequest): Promise<RevertOutcome | undefined> {
  if (finding.reason === 'exposed') return { reverted: false, message: 'Put its rule back in .gitignore.' };
  if (finding.reason !== 'forced') return undefined;
  const input = nulTerminated([finding.rawPath!]);
  await repo.git.bytes(['update-index', '--force-remove', '-z', '--stdin'], { input });
  return { reverted: true, message: 'It is ignored again, and still on disk.' };
}
