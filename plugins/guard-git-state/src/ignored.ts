import { displayPath, nulTerminated } from '@repoyoke/core';
import type { CheckRequest, RawPath, RevertOutcome, RevertRequest, TaskRepo } from '@repoyoke/core';
import { digest, memory } from './memory.ts';

const FORCED = 'Ignored by git, but added by force, so it would be committed';

/** The last answer, since a run checks the same files before it commits and before it lands. */
const lastAnswer = memory<{ added: string; forced: RawPath[] }>('forced');

/** The paths that the ignore rules cover, tracked or not. */
export async function ignoredAmong(repo: TaskRepo, paths: RawPath[]): Promise<Set<RawPath>> {
  if (paths.length === 0) return new Set();
  // check-ignore refuses literal pathspecs. The `./` keeps a leading colon from being read as magic.
  const { exitCode, stdout, stderr } = await repo.git.attempt(
    ['--no-literal-pathspecs', 'check-ignore', '--no-index', '--stdin', '-z'],
    { input: nulTerminated(paths.map((path) => `./${path}`)) },
  );
  if (exitCode > 1) throw new Error(`git check-ignore failed: ${stderr}`);
  return new Set(
    stdout
      .toString('latin1')
      .split('\0')
      .filter(Boolean)
      .map((path) => path.slice(2)),
  );
}

/** `git add -f .env` */
export async function checkForcedFiles(request: CheckRequest): Promise<void> {
  const { repo, changes, report } = request;
  const added = changes.filter(({ before }) => !before).map(({ rawPath }) => rawPath);
  if (added.length === 0) return;
  let answer = lastAnswer(request).read();
  if (answer?.added !== digest(added) || answer.forced.length > 0) {
    const { tracked } = await repo.inventory();
    const forced = await ignoredAmong(
      repo,
      added.filter((path) => tracked.has(path)),
    );
    answer = { added: digest(added), forced: [...forced] };
    lastAnswer(request).write(answer);
  }
  for (const rawPath of answer.forced) report({ rawPath, message: FORCED });
}

/** The file stays on disk, ignored again. */
export async function untrack({ repo, finding }: RevertRequest): Promise<RevertOutcome | undefined> {
  if (finding.message !== FORCED || !finding.rawPath) return undefined;
  await repo.git.bytes(['update-index', '--force-remove', '-z', '--stdin'], {
    input: nulTerminated([finding.rawPath]),
  });
  return { reverted: true, message: `${displayPath(finding.rawPath)} is ignored again, and still on disk` };
}
