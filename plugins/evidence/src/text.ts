import { printable } from '@repoyoke/core/helpers';

/** `printable`, but an escape sequence is shown rather than dropped: a reviewer must see all that a file holds. */
export function visible(text: string): string {
  return printable(text.replaceAll('\u001b', '^[').replaceAll('\u009b', '^[['));
}

/** `visible`, for a name that must stay on its line. */
export function visibleLine(text: string): string {
  return visible(text).replaceAll('\n', '\\n').replaceAll('\t', '\\t');
}

/** The start of a text, with a mark if there was more. */
export function clip(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest).replace(/\p{Surrogate}$/u, '')}…` : text;
}

export function lastLines(text: string, count: number, longest: number): string {
  const lines = text.trimEnd().split('\n').slice(-count);
  return lines.map((line) => clip(line, longest)).join('\n');
}

export function shortId(id: string): string {
  return id.slice(0, 12);
}
