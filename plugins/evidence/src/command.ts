import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf, RepoyokeError } from '@repoyoke/core';
import type { CommandInput, CommandOutput, Task } from '@repoyoke/core';
import { plural, printableLine, table } from '@repoyoke/core/helpers';
import { fileOf } from './record/format.ts';
import type { Evidence } from './record/format.ts';
import { readEvidence } from './record/read.ts';
import { describe } from './result/describe.ts';
import { toMarkdown } from './result/markdown.ts';
import { reviewPage } from './review/page.ts';
import { shortId, visibleLine } from './text.ts';
import { verify } from './verify/verify.ts';
import type { RepoVerification } from './verify/verify.ts';

const MOST_PROBLEMS = 20;

export async function showEvidence({ project, args, options }: CommandInput): Promise<CommandOutput> {
  const id = project.taskId(args[0] as string | undefined);
  const [task, report] = await Promise.all([project.task(id), project.status(id)]);
  const evidence = readEvidence(task);
  const data = { ...report, evidence, verification: undefined as RepoVerification[] | undefined };
  const shown: string[] = [];

  if (options.verify) {
    data.verification = await verify(task, report, evidence);
    shown.push(showVerification(data.verification));
    const failed = data.verification.filter(({ problems }) => problems.length > 0).map(({ repo }) => repo);
    if (failed.length > 0) {
      const anyLanded = report.repos.some(({ landed }) => landed);
      throw new RepoyokeError('blocked', `Git does not bear out the evidence of ${id} in ${failed.join(', ')}.`, {
        reason: 'evidence-mismatch',
        hints: [report.step && !anyLanded ? `repoyoke check ${id}` : (report.next ?? `repoyoke evidence ${id}`)],
        output: { data, text: `${shown.join('\n')}\n` },
      });
    }
    shown.push(`The evidence of ${printableLine(id)} matches git.`);
  }
  if (options.html || options.output) {
    const file = await writeReview(task, evidence, options.output as string | undefined);
    data.records = { ...report.records, review: file };
    shown.push(printableLine(file));
  }
  return { data, text: shown.length > 0 ? `${shown.join('\n')}\n` : toMarkdown(describe(evidence, 'owner')) };
}

function showVerification(verifications: RepoVerification[]): string {
  const rows = verifications.map(({ repo, files, landed, problems }) => [
    repo,
    problems.length > 0 ? 'differs' : 'ok',
    plural(files, 'file'),
    landed ? `landed as ${shortId(landed)}` : 'nothing landed',
  ]);
  const problems = verifications.flatMap(({ repo, problems: own }) => own.map((text) => `${repo}: ${text}`));
  const rest = problems.length - MOST_PROBLEMS;
  const lines = problems.slice(0, MOST_PROBLEMS).map(visibleLine);
  return [table(rows), ...lines, ...(rest > 0 ? [`and ${plural(rest, 'more difference')}`] : [])].join('\n');
}

async function writeReview(task: Task, evidence: Evidence, output: string | undefined): Promise<string> {
  const file = output ? resolve(output) : fileOf(task, 'review');
  const page = await reviewPage(task, evidence);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, page, { mode: 0o600 });
  } catch (error) {
    throw new RepoyokeError('usage', `The page cannot be written: ${messageOf(error)}`, {
      hints: [`repoyoke evidence ${task.id} --output review.html`],
    });
  }
  return file;
}
