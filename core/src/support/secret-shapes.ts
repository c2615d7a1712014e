import { rules } from '@secretlint/secretlint-rule-preset-recommend';

/** A place in a text that looks like a secret. */
export interface Sighting {
  /** Such as `github` or `privatekey`. */
  kind: string;
  start: number;
  end: number;
}

interface Rule {
  meta: { id: string };
  create(context: object, options: object): { file(source: { content: string; filePath: string }): void };
}

/**
 * `aws` misplaces what it finds, `gcp` reads files, two take a whole URL for its password, and `filter-comments` would
 * let whoever adds a secret excuse it.
 */
const UNUSED_RULES = /-(aws|gcp|basicauth|database-connection-string|filter-comments)$/;

/** What the last release of secretlint for Node 20 lacks, or finds only with an unused rule. */
const MORE_SHAPES: Record<string, RegExp> = {
  anthropic: /\bsk-ant-[a-z]+\d\d-[\w-]{80,200}/g,
  aws: /(?<=secret_?access_?key["']? ?[:=] ?["']?)[\w/+]{40}(?![\w/+])/gi,
  'aws-id': /\bA[KS]IA[0-9A-Z]{16}\b/g,
  google: /\b(?:AIza[\w-]{35}|GOCSPX-[\w-]{28})(?![\w-])/g,
  pypi: /\bpypi-AgE[\w-]{50,1000}/g,
  stripe: /\b(?:[rs]k_live|whsec)_[0-9A-Za-z]{24,250}\b/g,
};

/** Most texts that are redacted are names of files, which this spares some forty searches. */
const MAY_HOLD_A_SECRET = /[\w+-]{14}/;

let sightings: Sighting[] = [];
let searches: ReturnType<Rule['create']>[] | undefined;

/** Tokens and keys of well-known kinds, placeholders included. */
export function findShapes(content: string): Sighting[] {
  if (!MAY_HOLD_A_SECRET.test(content)) return [];
  sightings = Object.entries(MORE_SHAPES).flatMap(([kind, pattern]) =>
    Array.from(content.matchAll(pattern), ({ index, 0: { length } }) => ({ kind, start: index, end: index + length })),
  );
  searches ??= (rules as Rule[]).filter(({ meta }) => !UNUSED_RULES.test(meta.id)).map(prepare);
  for (const search of searches) search.file({ content, filePath: '' });
  return sightings;
}

/** secretlint's own runner is asynchronous and redaction is not, so its rules get the little that they use of it. */
function prepare(rule: Rule): ReturnType<Rule['create']> {
  const kind = rule.meta.id.replace('@secretlint/secretlint-rule-', '');
  const report = ({ range: [start, end] }: { range: [number, number] }): void =>
    void sightings.push({ kind, start, end });
  return rule.create({ createTranslator: () => () => '', report }, {});
}
