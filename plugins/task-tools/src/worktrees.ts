import { join } from 'node:path';
import { RepoyokeError, type CommandInput, type CommandOutput, type Task, type TaskRepo } from '@repoyoke/core';
import {
  argvOf,
  didYouMean,
  err,
  lstatIfPresent,
  printable,
  showCommand,
  writePrivateFile,
} from '@repoyoke/core/helpers';

export async function showPath(input: CommandInput): Promise<CommandOutput> {
  const { project } = input;
  const [first, second] = input.args as (string | undefined)[];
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

export async function writeWorkspace(input: CommandInput): Promise<CommandOutput> {
  const task = await liveTask(input, input.args[0] as string | undefined);
  // An editor acts on a workspace file's settings, so it lies where no agent can write.
  const file = join(task.stateFolder, `${task.id}.code-workspace`);
  writePrivateFile(
    file,
    `${JSON.stringify({ folders: projectFirst(task).map(({ name, path }) => ({ name, path })) }, null, 2)}\n`,
  );
  return { data: { task: task.id, path: file }, text: `${file}\n` };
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
