import { showNumber } from '@repoyoke/core/helpers';
/**
 * What a result says, apart from how it is written. No text in it is trusted: the Markdown and HTML writers escape all
 * of it, so nothing that builds a document has to.
 */
export interface Document {
  title: Line;
  tone: Tone;
  outcome: Entry[];
  sections: Section[];
}

export type Tone = 'good' | 'bad' | 'caution' | 'plain';

export interface Section {
  heading: string;
  entries: Entry[];
}

export interface Entry {
  line?: Line;
  /** It stands in a list, not as a paragraph. */
  listed?: boolean;
  tone?: Tone;
  /** Shown as it is, under the line. */
  block?: { kind: 'text' | 'diff' | 'prose'; text: string };
}

/** Prose, and names that are shown exactly. */
export type Line = (string | { code: string })[];

const MOST_LISTED = 20;

export function code(text: string): { code: string } {
  return { code: text };
}

/** A line, and under it whatever the message holds after its first line. */
export function withMessage(start: Line, message: string, tone?: Tone): Entry {
  const [first = '', ...rest] = message.trim().split('\n');
  const text = rest.join('\n');
  return { line: [...start, first], tone, ...(text && { block: { kind: 'text', text } }) };
}

/** The first few items, and how many more there are. */
export function list<Item>(items: readonly Item[], entryOf: (item: Item) => Entry, most = MOST_LISTED): Entry[] {
  const entries = items.slice(0, most).map(entryOf);
  if (items.length > most) entries.push({ line: [`and ${showNumber(items.length - most)} more`] });
  return entries.map((entry) => ({ ...entry, listed: true }));
}
