import type { TaskReport } from '@repoyoke/core';

const MOST_CHANGES = 100;
const LONGEST_MESSAGE = 4000;

export function lineOf({ task, title, state, step, why }: TaskReport): object {
  return { task, title, state, step, why };
}

/** What a model needs of a report to decide what comes next. All of it would crowd its context. */
export function summaryOf(report: TaskReport): object {
  const { repos, changes, findings, validations, agent_runs: runs, error, warnings, next } = report;
  return {
    ...lineOf(report),
    error: error && { kind: error.kind, reason: error.reason, message: error.message.slice(0, LONGEST_MESSAGE) },
    repos: repos.map(({ name, path, branch, landed }) => ({ name, path, branch, landed })),
    changed_files: changes.length,
    changes: changes.slice(0, MOST_CHANGES),
    findings: findings.slice(0, MOST_CHANGES).map(({ id, message }) => ({ id, message })),
    validations: validations.map(({ repo, command, passed }) => ({ repo, command, passed })),
    agent_said: runs.at(-1)?.final_message.slice(0, LONGEST_MESSAGE),
    warnings,
    next,
  };
}
