import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { displayPath } from '@repoyoke/core';
import type { CheckRequest, FindingInput, Git, PluginContext, RawPath, TaskRepo } from '@repoyoke/core';
import {
  dirtyFilesOfSubmodule,
  diskPath,
  listSome,
  OFFLINE,
  parentsOf,
  shortId,
  statSignature,
  SUBMODULE_MODE,
} from '@repoyoke/core/helpers';
import { digest } from './memory.ts';

/** A gitlink lands without its files, so its commit has to exist somewhere that outlives the task. */
export async function checkGitlinks({ repo, changes, report }: CheckRequest, context: PluginContext): Promise<void> {
  for (const { rawPath, before, after } of changes) {
    if (after?.mode !== SUBMODULE_MODE) continue;
    if (before?.mode !== SUBMODULE_MODE) {
      report({
        rawPath,
        message: 'A new submodule or nested repository: a commit id would land, and none of its files',
      });
    } else if (!(await outlivesTask(repo, rawPath, after.id, context))) {
      report({
        rawPath,
        message: `The submodule now points at ${shortId(after.id)}, which is not known outside this task. Push it first`,
      });
    }
  }
}

/** Files and commits inside submodule folders. The snapshot holds none of them. Their subject ends in a slash. */
export async function workInSubmodules(repo: TaskRepo, context: PluginContext): Promise<FindingInput[]> {
  const { tracked, untracked, nestedGit } = await repo.inventory();
  const occupied = new Set([...nestedGit, ...untracked].flatMap(parentsOf));
  const findings: FindingInput[] = [];
  for (const folder of occupied) {
    const { mode, id } = tracked.get(folder) ?? {};
    if (mode !== SUBMODULE_MODE) continue;
    const git = nestedGit.includes(`${folder}/.git`) ? gitIn(repo.path, folder, context) : undefined;
    const files = git
      ? (await dirtyFilesOfSubmodule(git)).map((path) => `${folder}/${path}`)
      : untracked.filter((path) => parentsOf(path).includes(folder));
    const head = git
      ? (await git.attempt(['rev-parse', '--verify', '--quiet', 'HEAD'], OFFLINE)).stdout.toString().trim()
      : '';
    const stranded = head && head !== id && !(await outlivesTask(repo, folder, head, context)) ? head : undefined;
    if (files.length === 0 && !stranded) continue;

    const work = [...(stranded ? [`commit ${shortId(stranded)}`] : []), ...files.map(displayPath)];
    findings.push({
      subject: `${displayPath(folder)}/`,
      message: `Work inside ${git ? 'a' : 'an uninitialised'} submodule cannot land: ${listSome(work)}`,
      fingerprint: digest([stranded, files.map((path) => [path, statSignature(diskPath(repo.path, path))])]),
    });
  }
  return findings;
}

/** Whether a remote of the submodule has the commit, or the user's own copy of it does. */
async function outlivesTask(repo: TaskRepo, folder: RawPath, commit: string, context: PluginContext): Promise<boolean> {
  const pushed = ['for-each-ref', '--count=1', '--contains', commit, 'refs/remotes'];
  if ((await gitIn(repo.path, folder, context)?.attempt(pushed, OFFLINE))?.stdout.length) return true;
  return (await gitIn(repo.source, folder, context)?.attempt(['cat-file', '-e', commit], OFFLINE))?.exitCode === 0;
}

function gitIn(root: string, folder: RawPath, context: PluginContext): Git | undefined {
  const path = join(root, displayPath(folder));
  return existsSync(join(path, '.git')) ? context.git(path) : undefined;
}
