import { mkdirSync } from 'node:fs';
import { displayPath } from '@repoyoke/core';
import type {
  CheckRequest,
  FindingInput,
  PluginContext,
  RawPath,
  RepoRequest,
  RevertOutcome,
  RevertRequest,
  TaskRepo,
} from '@repoyoke/core';
import { diskPath, ignoredAmong, parentsOf, statSignature, SUBMODULE_MODE } from '@repoyoke/core/helpers';
import { digest, memory } from './memory.ts';
import { checkGitlinks, workInSubmodules } from './submodules.ts';

/** The fingerprints of what set-up left, which is not the agent's doing. */
const baseline = memory<string[]>('nested');

export async function captureNested(request: RepoRequest, context: PluginContext): Promise<void> {
  const found = [...(await nestedRepos(request.repo)), ...(await workInSubmodules(request.repo, context))];
  if (found.length > 0) baseline(request).write(found.map(({ fingerprint }) => fingerprint!));
}

/** Before the snapshot, which cannot be taken while a nested repo has no commit. */
export async function checkNestedRepos(request: CheckRequest): Promise<void> {
  reportNew(request, await nestedRepos(request.repo));
}

export async function checkSubmodules(request: CheckRequest, context: PluginContext): Promise<void> {
  reportNew(request, await workInSubmodules(request.repo, context));
  await checkGitlinks(request, context);
}

/** Sets aside a nested `.git`, or a submodule's folder. Nothing is deleted. */
export async function revertNested(request: RevertRequest): Promise<RevertOutcome | undefined> {
  const { repo, finding } = request;
  const { nestedGit, tracked } = await repo.inventory();
  const isNamed = (path: RawPath): boolean => repo.label(displayPath(path)) === finding.id;
  const path = nestedGit.find(isNamed) ?? tracked.withMode(SUBMODULE_MODE).find((folder) => isNamed(`${folder}/`));
  if (!path) return undefined;
  const saved = request.setAside(path);
  if (tracked.has(path)) mkdirSync(diskPath(repo.path, path));
  return { reverted: true, message: `${displayPath(path)} was moved to ${saved}` };
}

function reportNew(request: CheckRequest, findings: FindingInput[]): void {
  if (findings.length === 0) return;
  const known = baseline(request).read() ?? [];
  for (const finding of findings) if (!known.includes(finding.fingerprint!)) request.report(finding);
}

async function nestedRepos(repo: TaskRepo): Promise<FindingInput[]> {
  const { nestedGit, tracked } = await repo.inventory();
  const found = nestedGit.filter(
    (path) => !parentsOf(path).some((parent) => tracked.get(parent)?.mode === SUBMODULE_MODE),
  );
  const folderOf = (path: RawPath): RawPath => parentsOf(path).at(-1) ?? path;
  const ignored = new Set(await ignoredAmong(repo, found.map(folderOf)));
  return found
    .filter((path) => !ignored.has(folderOf(path)) || tracked.hasBelow(folderOf(path)))
    .map((path) => ({
      subject: displayPath(path),
      message: 'A git repository was made inside the worktree. Its history cannot land',
      fingerprint: digest([path, statSignature(diskPath(repo.path, `${path}/config`))]),
    }));
}
