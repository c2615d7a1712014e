import type { EvidenceRequest } from '@repoyoke/core';
import { writePrivateFile } from '@repoyoke/core/helpers';
import { describe } from '../result/describe.ts';
import { toMarkdown } from '../result/markdown.ts';
import { keepSquashedTrees } from '../verify/kept-trees.ts';
import { collectEvidence } from './collect.ts';
import { fileOf } from './format.ts';

export async function recordEvidence(request: EvidenceRequest): Promise<void> {
  const { task, report, landing } = request;
  const portable = collectEvidence(request, (text) => task.portable(text));
  const summary = toMarkdown(describe(portable, landing ? 'commit' : 'others'));
  if (landing) return request.publish('result.md', summary);

  const evidence = collectEvidence(request, (text) => task.redact(text));
  if (report.findings.length > 0) {
    const { handOffDiffs } = await import('./hand-off.ts');
    const diffs = await handOffDiffs(task, report);
    evidence.findings.forEach((finding, at) => (finding.diff = diffs.get(report.findings[at]!)));
  }

  const contents = [
    ['evidence', `${JSON.stringify(evidence, null, 2)}\n`],
    ['result', toMarkdown(describe(evidence, 'owner'))],
    ['summary', summary],
  ] as const;
  for (const [record, content] of contents) {
    writePrivateFile(fileOf(task, record), content);
    request.register(record, fileOf(task, record));
  }
  await keepSquashedTrees(task, evidence);
}
