import type { TaskReport } from '../contract/report.ts';
import type { TaskRecord } from '../store/record.ts';
import type { Store } from '../store/store.ts';
import { changesStorage } from './changes.ts';
import { nextCommand, openFindings, stateOf, whyStopped } from './lifecycle.ts';

/** `holder` says that a live command holds the task: one that is still `running`, or the caller's own, which is `ending`. */
export function reportOf(store: Store, record: TaskRecord, holder?: 'running' | 'ending'): TaskReport {
  const { id, agent_runs: runs } = record;
  const state = holder === 'running' ? holder : stateOf(holder ? { ...record, busy: false } : record);
  const repos = [...record.repos.slice(-1), ...record.repos.slice(0, -1)];
  return structuredClone({
    task: id,
    title: record.title,
    state,
    why: whyStopped(record, state),
    step: record.step,
    created_at: record.created_at,
    updated_at: record.updated_at,
    provider: record.provider,
    port: record.port,
    repos: repos.map(
      ({ name, path, source, branch, integration_branch, integration, base, tree, landed, absorbed }) => ({
        name,
        path,
        source,
        branch,
        integration_branch,
        integration,
        base: absorbed?.base ?? base,
        tree: absorbed?.tree ?? tree,
        landed: landed?.commit ?? null,
        landed_onto: landed?.onto ?? null,
        landed_since: landed?.since ?? null,
      }),
    ),
    changes: changesStorage(store, id).read() ?? [],
    findings: openFindings(record),
    notes: record.notes,
    decisions: record.decisions,
    allowed: record.allowed,
    targets: record.targets,
    guards: record.guards,
    setup: record.setup,
    setup_changes: record.setup_changes,
    validations: record.validations,
    validated_with: record.validated_with,
    links: record.links,
    releases: record.releases,
    agent_runs: runs,
    confined: runs.length > 0 ? runs.every(({ confined }) => confined) : null,
    warnings: record.warnings,
    records: record.files,
    next: nextCommand(record, state),
    error: record.error,
  });
}
