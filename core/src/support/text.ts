import { stripVTControlCharacters } from 'node:util';
import { closest, distance } from 'fastest-levenshtein';
import type { CommandSpec } from '../contract/config.ts';

// Control characters but for tab and newline, and the marks that reorder text.
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;
const FRONT_MATTER = /^---\n.*?\n---\n/s;

/** Text that cannot steer a terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replaceAll('\r\n', '\n').replace(UNPRINTABLE, '\ufffd');
}

/** `printable`, for a name that must stay on its line. */
export function printableLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n').replaceAll('\t', '\\t');
}

/** At most `length` characters. It never ends in part of a word, since part of a secret could no longer be redacted. */
export function cutShort(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\w+/=.-]{1,200}$/, '')}…` : text;
}

/** The first line that says something, without a Markdown heading's marks. */
export function firstLine(text: string): string {
  const line = /\S.*/.exec(text.replace(FRONT_MATTER, ''))?.[0] ?? '';
  return cutShort(line.replace(/^#+\s+/, '').trimEnd(), 200);
}

/** A command as a person could paste it. For display only: nothing runs this string. */
export function showCommand(command: CommandSpec): string {
  if (typeof command === 'string') return command;
  const quote = (word: string): string =>
    /^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
  return command.map(quote).join(' ');
}

/** With commas. `toLocaleString` would spend 10 ms on loading the locale. */
export function showNumber(count: number): string {
  return String(count).replaceAll(/\B(?=(\d{3})+$)/g, ',');
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${showNumber(count)} ${count === 1 ? noun : nouns}`;
}

/** The first few items, and how many more there are. */
export function listSome(items: readonly string[], most = 5): string {
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** ` Did you mean "x"?`, or nothing when no choice is near. */
export function didYouMean(word: string, choices: readonly string[]): string {
  if (choices.length === 0) return '';
  const nearest = closest(word, choices);
  const near = distance(word.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, word.length / 3);
  return near ? ` Did you mean "${nearest}"?` : '';
}

/** A fence longer than any in the text keeps it text on a forge, and in a prompt. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${text.trim()}\n${fence}`;
}
