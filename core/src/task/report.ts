import type { State, TaskReport } from '../contract/report.ts';
import type { TaskRecord } from '../store/record.ts';
import type { Store } from '../store/store.ts';
import { changesStorage } from './changes.ts';
import { TARGETS } from './targets.ts';
import { BRANCH_PREFIX } from '../worktree/worktree.ts';

/** `running` says whether a live command holds the task. */
export function reportOf(store: Store, record: TaskRecord, { running = false } = {}): TaskReport {
  const { id, agent_runs: runs } = record;
  const state = running ? 'running' : stateOf(record);
  const repos = [...record.repos.slice(-1), ...record.repos.slice(0, -1)];
  return structuredClone({
    task: id,
    state,
    step: record.step,
    created_at: record.created_at,
    updated_at: record.updated_at,
    provider: record.provider,
    port: record.port,
    repos: repos.map(({ name, path, source, integration_branch, integration, base, tree, landed, absorbed }) => ({
      name,
      path,
      source,
      branch: BRANCH_PREFIX + id,
      integration_branch,
      integration,
      base: absorbed?.base ?? base,
      tree: absorbed?.tree ?? tree,
      landed: landed?.commit ?? null,
      landed_onto: landed?.onto ?? null,
      landed_since: landed?.since ?? null,
    })),
    changes: changesStorage(store, id).read() ?? [],
    findings: record.findings,
    decisions: record.decisions,
    targets: record.targets,
    guards: record.guards,
    setup: record.setup,
    setup_changes: record.setup_changes,
    validations: record.validations,
    agent_runs: runs,
    confined: runs.length > 0 ? runs.every(({ confined }) => confined) : null,
    warnings: record.warnings,
    records: record.files,
    next: nextCommand(record, state),
    error: record.error,
  });
}

/** The state is never stored, so a crash cannot leave it wrong. */
function stateOf(record: TaskRecord): State {
  if (record.released) return 'released';
  if (record.step === null) return 'done';
  if (record.busy) return 'failed';
  if (record.landing && record.repos.some(({ landed }) => landed)) return 'partial';
  if (record.findings.length > 0) return 'blocked';
  if (record.setback) return record.setback.kind === 'conflict' ? 'conflict' : 'failed';
  return 'ready';
}

function nextCommand({ id, step, setback, findings }: TaskRecord, state: State): string | null {
  if (step === null) return null;
  if (state === 'running') return `repoyoke logs ${id} --follow`;
  if (state === 'released') return `repoyoke remove ${id} --force`;
  if (state === 'blocked' && findings.some(({ guard }) => guard !== TARGETS)) return `repoyoke status ${id}`;
  if (state === 'conflict' && setback?.reason === 'landing') return `repoyoke sync ${id}`;
  if (setback?.reason === 'no-changes') return `repoyoke resume ${id} --prompt <text>`;
  if (setback?.reason === 'message') return `repoyoke resume ${id} -m <message>`;
  if (state !== 'ready' || step === 'prepare' || step === 'check') return `repoyoke resume ${id}`;
  return `repoyoke ${step} ${id}`;
}
