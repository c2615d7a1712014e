import { posix } from 'node:path';
import { PROJECT } from '../config/resolve.ts';
import type { Change } from '../contract/report.ts';
import type { Finding } from '../contract/task.ts';
import { RepoyokeError } from '../errors.ts';
import type { TaskRecord } from '../store/record.ts';
import { didYouMean } from '../support/text.ts';
import { labelOf } from '../worktree/worktree.ts';

/** Stands where a guard's name would, in the finding for an untouched target. */
export const TARGETS = 'targets';

/** The repo and the rest of `<repo>:<text>`. Without products, only `project:` is a prefix. */
function splitLabel(label: string, products: readonly string[]): { repo: string; text: string } {
  const [, prefix = '', text = ''] = /^([a-z0-9-]+):(.*)$/s.exec(label) ?? [];
  return prefix === PROJECT || products.includes(prefix) ? { repo: prefix, text } : { repo: PROJECT, text: label };
}

/** Without the `project:` that people may type. */
export function spelledAsChange(label: string): string {
  return splitLabel(label, []).text;
}

/** A target as changes are spelled. */
export function parseTarget(target: string, products: readonly string[]): string {
  const { repo, text } = splitLabel(target, products);
  const hints = ['Write a target as <repo>:<path>, such as app1:src/api.ts. The project repo needs no prefix.'];
  const unknown = text === target && /^([\w-]+):/.exec(target)?.[1];
  if (unknown) {
    const names = [...products, PROJECT];
    throw new RepoyokeError('usage', `The target ${target} names no repo of this task.${didYouMean(unknown, names)}`, {
      hints,
    });
  }
  const path = posix.normalize(text).replace(/\/$/, '');
  if (/^$|^\/|^\.$|^\.\.(\/|$)/.test(path)) {
    throw new RepoyokeError('usage', `The target ${target} is not a path inside its repo.`, { hints });
  }
  return labelOf(repo, path);
}

/** Marks which targets the changes cover. A folder is covered by any change below it. */
export function checkTargets(record: TaskRecord, changes: readonly Change[]): Finding[] {
  const products = record.repos.map(({ name }) => name);
  for (const target of record.targets) {
    const { repo } = splitLabel(target.path, products);
    const hasLanded = target.covered && record.repos.some(({ name, landed }) => name === repo && landed);
    target.covered =
      hasLanded || changes.some(({ path }) => path === target.path || path.startsWith(`${target.path}/`));
  }
  return record.targets
    .filter(({ covered }) => !covered)
    .map(({ path }) => ({
      id: path,
      guard: TARGETS,
      message: 'This target was not changed.',
      repo: splitLabel(path, products).repo,
      kind: 'state',
      fingerprint: 'untouched',
    }));
}
