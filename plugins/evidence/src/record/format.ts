import { join } from 'node:path';
import type { AgentRun, Change, CommandRun, Decision, ErrorReport, Finding } from '@repoyoke/core';
import type { RepoReport, State, Step, Task, TaskReport, ValidationRun } from '@repoyoke/core';

export const FORMAT_VERSION = 1;

export type RepoEvidence = Pick<
  RepoReport,
  'name' | 'branch' | 'integration_branch' | 'integration' | 'base' | 'tree' | 'landed' | 'landed_onto' | 'landed_since'
>;

export interface ChangeEvidence extends Change {
  /** The path held a secret, so it is not the one that git has. */
  redacted?: true;
}

export type FindingEvidence = Omit<Finding, 'rawPath'>;

/** What the first release did not write. */
type LaterField = 'notes' | 'allowed' | 'links' | 'releases' | 'validated_with';

/** `evidence.json`, as `evidence.schema.json` describes it. Later releases may add fields, and may change none. */
export interface Evidence extends Partial<Pick<TaskReport, LaterField>> {
  version: typeof FORMAT_VERSION;
  task: string;
  state: State;
  step: Step | null;
  created_at: string;
  updated_at: string;
  prompt: string | null;
  error: ErrorReport | null;
  next: string | null;
  records_folder: string | null;
  repos: RepoEvidence[];
  changes: ChangeEvidence[];
  findings: FindingEvidence[];
  decisions: Decision[];
  targets: TaskReport['targets'];
  guards: TaskReport['guards'];
  setup: CommandRun[];
  setup_changes: string[];
  validations: ValidationRun[];
  agent_runs: AgentRun[];
  confined: boolean | null;
  warnings: string[];
}

const FILES = {
  evidence: 'evidence.json',
  result: 'result.md',
  summary: 'summary.md',
  review: 'review.html',
};

export function fileOf(task: Task, record: keyof typeof FILES): string {
  return join(task.stateFolder, FILES[record]);
}
