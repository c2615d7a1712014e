import { join } from 'node:path';
import type { CommandInput, CommandOutput } from '../contract/command.ts';
import type { Task, TaskRepo } from '../contract/task.ts';
import { RepoyokeError } from '../errors.ts';
import { argvOf } from '../process/exec.ts';
import { lstatIfPresent, writePrivateFile } from '../support/files.ts';
import { didYouMean, printable, showCommand } from '../support/text.ts';
import { argument } from './session.ts';
import { err, out } from './style.ts';

export async function showDiff({ project, options, json }: CommandInput, id: string): Promise<CommandOutput> {
  const report = options.stat || json ? await project.status(id, { changes: true }) : undefined;
  if (options.stat) return { data: report!, text: (await import('./render.ts')).renderStat(report!.changes) };
  const patch = await project.diff(id, { binary: !json && !process.stdout.isTTY });
  // A pipe gets the exact bytes, for `git apply`. A terminal gets nothing that could steer it.
  return {
    data: { ...report, patch: json ? patch.toString() : '' },
    text: process.stdout.isTTY ? paintPatch(patch.toString()) : patch,
  };
}

export async function showPath(input: CommandInput): Promise<CommandOutput> {
  const { project } = input;
  const [first, second] = [argument(input, 0), argument(input, 1)];
  const here = project.currentTask === undefined ? undefined : await project.task(project.currentTask);
  // Inside a task, one word that names one of its repos means that repo.
  const repoAlone = second === undefined && here?.repos.some(({ name }) => name === first);
  const task = await liveTask(input, repoAlone ? undefined : first);
  const wanted = repoAlone ? first : second;
  const repo = wanted === undefined ? task.project : task.repos.find(({ name }) => name === wanted);
  if (repo) return { data: { task: task.id, repo: repo.name, path: repo.path }, text: `${repo.path}\n` };
  const names = projectFirst(task).map(({ name }) => name);
  throw new RepoyokeError('usage', `${task.id} has no repo "${wanted}".${didYouMean(wanted!, names)}`, {
    hints: [`Its repos are ${names.join(', ')}.`],
  });
}

export async function runInEach(input: CommandInput): Promise<CommandOutput> {
  const { args, rest, json } = input;
  const before = args
    .flat()
    .filter((word) => word !== undefined)
    .slice(0, -rest.length);
  // One word alone is a shell line, as in `validate`.
  const { command, args: commandArgs } = argvOf(rest.length === 1 ? rest[0]! : rest);
  if (rest.length === 0 || before.length > 1) {
    throw new RepoyokeError('usage', 'The command goes after --.', {
      hints: ['repoyoke foreach <task> -- git status --short'],
    });
  }
  const task = await liveTask(input, before[0]);
  const { execa } = await import('execa');
  const runs = [];
  for (const { name, path } of projectFirst(task)) {
    process.stderr.write(`${err.bold(`# ${name}`)}\n`);
    const options = { cwd: path, env: { ...task.env, PWD: path }, extendEnv: false, reject: false };
    const result = await execa(command, commandArgs, {
      ...options,
      stdin: 'inherit',
      stdout: json ? 'pipe' : 'inherit',
      stderr: 'inherit',
    });
    if (result.exitCode === undefined)
      process.stderr.write(`${printable(result.originalMessage || result.shortMessage || '')}\n`);
    runs.push({ repo: name, exit_code: result.exitCode ?? null, stdout: result.stdout });
    if (result.signal === 'SIGINT') break;
  }
  const output = { data: { task: task.id, runs }, text: '' };
  const failed = runs.filter((run) => run.exit_code !== 0).map(({ repo }) => repo);
  if (failed.length === 0) return output;
  throw new RepoyokeError('command', `${showCommand(rest)} failed in ${failed.join(', ')}.`, {
    hints: [`cd "$(repoyoke path ${task.id} ${failed[0]})"`],
    output,
  });
}

export async function writeWorkspace(input: CommandInput, id: string): Promise<CommandOutput> {
  const task = await liveTask(input, id);
  // An editor acts on a workspace file's settings, so it lies where no agent can write.
  const file = join(task.stateFolder, `${id}.code-workspace`);
  writePrivateFile(
    file,
    `${JSON.stringify({ folders: projectFirst(task).map(({ name, path }) => ({ name, path })) }, null, 2)}\n`,
  );
  return { data: { task: id, path: file }, text: `${file}\n` };
}

async function liveTask({ project }: CommandInput, given: string | undefined): Promise<Task> {
  const id = project.taskId(given);
  const task = await project.task(id);
  if (task.repos.length > 0 && task.repos.every(({ path }) => lstatIfPresent(path))) return task;
  const isFinished = (await project.status(id)).step === null;
  throw new RepoyokeError('usage', `${id} does not have its worktrees.`, {
    hints: [`repoyoke status ${id}`, `repoyoke ${isFinished ? 'diff' : 'prepare'} ${id}`],
  });
}

function projectFirst({ project, repos }: Task): TaskRepo[] {
  return [project, ...repos.filter((repo) => repo !== project)];
}

function paintPatch(patch: string): string {
  return printable(patch).replaceAll(/^.+$/gm, (line) => {
    if (/^(diff --git|\+\+\+ |--- )/.test(line)) return out.bold(line);
    if (line.startsWith('@@')) return out.cyan(line);
    return line.startsWith('+') ? out.green(line) : line.startsWith('-') ? out.red(line) : line;
  });
}
