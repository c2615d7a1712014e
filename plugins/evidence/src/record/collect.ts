import type { EvidenceRequest } from '@repoyoke/core';
import { mapStrings } from '@repoyoke/core/helpers';
import { clip } from '../text.ts';
import { FORMAT_VERSION } from './format.ts';
import type { Evidence } from './format.ts';

const LONGEST_PROMPT = 4000;

/** Keys whose values repoyoke chose. Programs read them, so a secret that looks like one leaves it alone. */
const IDENTIFIERS: ReadonlySet<string> = new Set(['kind', 'action', 'guard', 'provider', 'repo', 'started_at', 'at']);

/** The stored form of a report. `clean` sees every other text in it, whole, before anything is cut or escaped. */
export function collectEvidence({ task, report }: EvidenceRequest, clean: (text: string) => string): Evidence {
  const scrub = <Value>(value: Value): Value =>
    mapStrings(value, (text, key) => (IDENTIFIERS.has(key) ? text : clean(text)));
  return {
    version: FORMAT_VERSION,
    task: report.task,
    state: report.state,
    step: report.step,
    created_at: report.created_at,
    updated_at: report.updated_at,
    prompt: task.prompt && clip(clean(task.prompt), LONGEST_PROMPT),
    error: scrub(report.error),
    next: scrub(report.next),
    records_folder: task.recordsFolder,
    repos: report.repos.map(({ path: _path, source: _source, ...repo }) => repo),
    changes: report.changes.map(({ path, repo, status, added, removed, renamed }) => {
      const shown = clean(path);
      const moved = renamed && { renamed: scrub(renamed) };
      return {
        path: shown,
        repo,
        status,
        added,
        removed,
        ...moved,
        ...(shown !== path && { redacted: true as const }),
      };
    }),
    findings: report.findings.map(({ id, guard, repo, kind, message, fingerprint, merged }) =>
      scrub({ id, guard, repo, kind, message, fingerprint, merged }),
    ),
    notes: scrub(report.notes),
    decisions: scrub(report.decisions),
    allowed: scrub(report.allowed),
    targets: scrub(report.targets),
    guards: report.guards,
    setup: scrub(report.setup),
    setup_changes: scrub(report.setup_changes),
    validations: scrub(report.validations),
    validated_with: report.validated_with,
    links: scrub(report.links),
    releases: scrub(report.releases),
    agent_runs: scrub(report.agent_runs),
    confined: report.confined,
    warnings: scrub(report.warnings),
  };
}
