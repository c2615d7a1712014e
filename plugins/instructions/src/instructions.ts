import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch, LaunchRequest, Task, TaskRepo } from '@repoyoke/core';
import { isInside, realPath, writePrivateFile } from '@repoyoke/core/helpers';
import { INSTRUCTIONS_VARIABLE, withNeeds } from '@repoyoke/provider-kit';

const FILE_NAMES = ['AGENTS.md', 'CLAUDE.md'];

/** A file that does not fit is named instead, for the agent to read: half a rule can mislead. */
const MOST_BYTES = 64 * 1024;

/** The real paths, so that one file linked to the other counts once. */
function instructionFiles(repo: TaskRepo, task: Task): Map<string, string> {
  const files = new Map<string, string>();
  for (const name of FILE_NAMES.filter((name) => existsSync(join(repo.path, name)))) {
    const file = realPath(join(repo.path, name));
    if (!isInside(file, repo.path))
      task.warn(`${repo.label(name)} links out of its worktree, so the agent was not given it.`);
    else if (statSync(file).isFile() && !files.has(file)) files.set(file, name);
  }
  return files;
}

function sections(repos: TaskRepo[], task: Task): string[] {
  let room = MOST_BYTES;
  return repos.flatMap((repo) =>
    [...instructionFiles(repo, task)].map(([file, name]) => {
      const heading = `## Instructions for work in ${repo.name}, from ${repo.label(name)}`;
      const { size } = statSync(file);
      if (size > room) return `${heading}\n\nToo long to show here. Read ${file} before you change that repository.`;
      room -= size;
      return `${heading}\n\n${new TextDecoder().decode(readFileSync(file)).replaceAll('\r\n', '\n').trim()}`;
    }),
  );
}

/** Agent CLIs read such files in their working directory only. An interactive run has no prompt, so it gets a file. */
export function withInstructions(launch: Launch, { task, extraRoots, interactive }: LaunchRequest): Launch {
  const found = sections(extraRoots, task);
  if (!interactive)
    return found.length > 0 ? { ...launch, prompt: `${[launch.prompt, ...found].join('\n\n')}\n` } : launch;
  const places = task.repos.map((repo) => `- ${repo.name}: ${repo.path}`).join('\n');
  const file = join(task.stateFolder, 'instructions.md');
  writePrivateFile(file, `${['## The repositories of this task', places, ...found].join('\n\n')}\n`);
  return withNeeds({ ...launch, env: { ...launch.env, [INSTRUCTIONS_VARIABLE]: file } }, { readable: [file] });
}
