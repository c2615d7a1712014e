import type {
  AgentOptions,
  BatchOptions,
  BatchTask,
  PrepareOptions,
  ResumeOptions,
  RunOptions,
  TrialOptions,
} from '../contract/project.ts';
import {
  count,
  flag,
  named,
  number,
  only,
  onProject,
  onTask,
  text,
  texts,
  textsByRepo,
  type Field,
  type Fields,
  type MethodOf,
} from './operation.ts';

const id = named('id', text);
const START = { repos: texts, resetWorktree: flag, onto: textsByRepo, from: textsByRepo, reference: text };
const PREPARE: Fields<Required<PrepareOptions>> = { ...START, branch: textsByRepo };
const ASK = { prompt: text, model: text, targets: texts, allow: texts, allowDependencies: flag };
const AGENT: Fields<Required<AgentOptions>> = { ...ASK, provider: text, timeoutMs: number };
const RESUME: Fields<Required<ResumeOptions>> = {
  ...AGENT,
  message: text,
  repoMessages: textsByRepo,
  attempts: count,
  merge: flag,
};
const RUN: Fields<Required<RunOptions>> = { ...PREPARE, ...RESUME };
const TRIAL: Fields<Required<TrialOptions>> = {
  ...START,
  ...ASK,
  providers: texts,
  attempts: count,
  timeoutMs: number,
  message: text,
};
const BATCH: Fields<Required<BatchOptions>> = { jobs: number, attempts: count, timeoutMs: number, backoffMs: number };
const BATCH_TASK: Fields<Required<BatchTask>> = { ...ASK, id: text, provider: text, repos: texts, needs: texts };
const batchTasks: Field<BatchTask[]> = { type: 'array', items: only(BATCH_TASK, ['id']) };

/** All that can be done with a project. The library, the CLI and plugins' commands call these, and nothing else. */
export const OPERATIONS = {
  run: onProject({
    summary: 'Do a whole task: prepare, agent, check, commit, merge, remove',
    parameters: [id],
    options: RUN,
    run: async (runtime, options, [task]) => (await import('../run.ts')).run(runtime, task, options),
  }),
  resume: onTask({
    summary: 'Go on from where a task stands',
    needs: [],
    options: RESUME,
    run: async (task, options) => (await import('../resume.ts')).resume(task, options),
  }),
  prepare: onProject({
    summary: 'Make a worktree in every repo, and set them up',
    parameters: [id],
    options: PREPARE,
    run: async (runtime, options, [task]) => (await import('../start.ts')).prepareTask(runtime, task, options),
  }),
  add: onTask({
    summary: 'Give a task a declared repo that was left out',
    needs: ['worktrees'],
    parameters: [named('repo', text)],
    run: async (task, _, [repo]) => (await import('../steps/prepare/prepare.ts')).addRepo(task, repo),
  }),
  agent: onTask({
    summary: 'Run the agent once, then the guards; interactive without a prompt',
    needs: ['worktrees'],
    options: { ...AGENT, interactive: flag },
    run: async (task, options) => (await import('../steps/agent/run-agent.ts')).runAgentOnce(task, options),
  }),
  check: onTask({
    summary: 'Run the guards, then the validations',
    needs: ['worktrees'],
    run: async (task) => (await import('../steps/check/check.ts')).check(task),
  }),
  accept: onTask({
    summary: 'Allow exactly what a finding is about',
    needs: ['person', 'worktrees'],
    parameters: [named('findings', texts)],
    options: { reason: text },
    run: async (task, { reason }, [ids]) =>
      (await import('../steps/check/accept-and-revert.ts')).accept(task, ids, reason),
  }),
  revert: onTask({
    summary: 'Undo what a finding is about, after saving it',
    needs: ['person', 'worktrees'],
    parameters: [named('findings', texts)],
    options: { reason: text },
    run: async (task, { reason }, [ids]) =>
      (await import('../steps/check/accept-and-revert.ts')).revert(task, ids, reason),
  }),
  commit: onTask({
    summary: 'Check, then commit every changed repo',
    needs: ['worktrees'],
    options: { message: text, repoMessages: textsByRepo },
    run: async (task, options) => (await import('../steps/commit/commit.ts')).commitByHand(task, options),
  }),
  sync: onTask({
    summary: "Merge each integration branch into the task's worktrees",
    needs: [],
    run: async (task) => (await import('../resume.ts')).syncByHand(task),
  }),
  merge: onTask({
    summary: 'Check, then land every repo',
    needs: ['worktrees'],
    options: { dryRun: flag, repos: texts },
    run: async (task, options) => (await import('../steps/land/land.ts')).landByHand(task, options),
  }),
  mergeMany: onProject({
    summary: 'Check several tasks, then land them as one queue',
    parameters: [named('ids', texts)],
    run: async (runtime, _, [ids]) => (await import('../many/merge-many.ts')).mergeMany(runtime, ids),
  }),
  undo: onProject({
    summary: "Take a task's landing back in every repo, as the new task undo-<task>",
    parameters: [id],
    options: { message: text, merge: flag },
    run: async (runtime, options, [task]) => (await import('../undo.ts')).undo(runtime, task, options),
  }),
  remove: onTask({
    summary: "Remove a task's worktrees and delivered branches, unless it holds work",
    needs: [],
    givesUp: true,
    options: { force: flag },
    run: async (task, options) => (await import('../steps/remove/remove.ts')).removeTask(task, options),
  }),
  stop: onProject({
    summary: "Stop a task's agent, and keep the task ready to resume",
    parameters: [id],
    run: async (runtime, _, [task]) => (await import('../steps/remove/release.ts')).stopTask(runtime, task),
  }),
  release: onProject({
    summary: "Stop a task's agent and give the task up",
    parameters: [id],
    options: { resetWorktree: flag },
    run: async (runtime, options, [task]) =>
      (await import('../steps/remove/release.ts')).releaseTask(runtime, task, options),
  }),
  restore: onProject({
    summary: 'Bring back a task that was released or discarded',
    parameters: [id],
    options: { from: text },
    run: async (runtime, options, [task]) =>
      (await import('../steps/remove/restore.ts')).restoreTask(runtime, task, options),
  }),
  prune: onProject({
    summary: 'Delete the merged branches of finished tasks, and old rescues',
    options: { dryRun: flag, lost: flag, rescued: flag, spares: flag },
    run: async (runtime, options) => (await import('../steps/remove/prune.ts')).prune(runtime, options),
  }),
  batch: onProject({
    summary: 'Run a YAML or JSON list of tasks; run it again to go on',
    parameters: [named('tasks', batchTasks)],
    options: BATCH,
    run: async (runtime, options, [tasks]) => (await import('../many/batch.ts')).runBatch(runtime, tasks, options),
  }),
  trial: onProject({
    summary: 'Give one prompt to several providers and compare; lands nothing',
    parameters: [id],
    options: TRIAL,
    run: async (runtime, options, [task]) => (await import('../many/trial.ts')).runTrial(runtime, task, options),
  }),
  status: onProject({
    summary: 'Show one task in full',
    parameters: [id],
    options: { changes: flag },
    run: async (runtime, options, [task]) => (await import('../inspect/status.ts')).taskStatus(runtime, task, options),
  }),
  list: onProject({
    summary: 'List the unfinished tasks, or all',
    options: { all: flag, changes: flag },
    run: async (runtime, options) => (await import('../inspect/status.ts')).listTasks(runtime, options),
  }),
  diff: onProject({
    summary: 'Show one patch over all repos, new files included',
    parameters: [id],
    options: { binary: flag },
    run: async (runtime, options, [task]) => (await import('../inspect/diff.ts')).taskDiff(runtime, task, options),
  }),
  newTaskId: onProject({
    summary: 'Make an id that no task has had from a prompt',
    parameters: [named('prompt', text)],
    run: async (runtime, _, [prompt]) => (await import('../task/naming.ts')).newTaskId(runtime, prompt),
  }),
  providers: onProject({
    summary: 'List the providers whose program is on PATH',
    run: async (runtime) => (await import('../task/provider.ts')).providersOnPath(runtime),
  }),
  doctor: onProject({
    summary: 'Check git, Node, each repo, the providers and the sandbox',
    run: async (runtime) => (await import('../inspect/doctor.ts')).doctor(runtime),
  }),
};

export type OperationName = keyof typeof OPERATIONS;
export type OperationMethods = { [Name in OperationName]: MethodOf<(typeof OPERATIONS)[Name]> };

declare module '../contract/project.ts' {
  interface Project extends OperationMethods {}
}
