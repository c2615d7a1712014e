import { printable } from '@repoyoke/core/helpers';
import { clip, visible, visibleLine } from '../text.ts';
import type { Document, Entry, Line } from './document.ts';

const LONGEST_PIECE = 400;
const LONGEST_BLOCK = 6000;

/** Brackets, quotes and stops around a word, which mean nothing to Markdown by themselves. */
const PUNCTUATED = /^([("]*)(.*?)([.,;:?!)"]*)$/s;
/** Words and numbers. Any other ASCII punctuation could be markup, a link, a mention or a reference to an issue. */
const PLAIN_WORD = /^(?:\+?[^!-/:-@[-`{-~]+(?:(?:['-](?=\D)|(?<=\d)[.,](?=\d))[^!-/:-@[-`{-~]+)*)?$/;

/**
 * Whatever could be live goes into a code span or a fenced block. Backslashes would not do: a forge still links
 * `@name` and `#12` after it has removed them.
 */
export function toMarkdown({ title, outcome, sections }: Document): string {
  const parts = [`# ${inline(title)}`, entries(outcome)];
  for (const section of sections) parts.push(`## ${section.heading}`, entries(section.entries));
  return `${parts.join('\n\n')}\n`;
}

function entries(all: Entry[]): string {
  const written = all.map(({ line, listed, block }, at) => {
    const text = [line && inline(line), block && fenced(block)].filter(Boolean).join('\n');
    const gap = at === 0 ? '' : listed && all[at - 1]!.listed ? '\n' : '\n\n';
    return gap + (listed ? `- ${text.replaceAll('\n', '\n  ')}` : text);
  });
  return written.join('');
}

function inline(line: Line): string {
  const pieces = line.map((piece) => (typeof piece === 'string' ? prose(piece) : span(piece.code)));
  // A number and a stop would start a list.
  return pieces
    .join('')
    .trim()
    .replace(/^(\d+)(?=[.)](?: |$))/, '$1\\');
}

function prose(text: string): string {
  const runs: { plain: boolean; words: string[] }[] = [];
  for (const word of clip(printable(text), LONGEST_PIECE).split(/\s+/)) {
    const plain = PLAIN_WORD.test(PUNCTUATED.exec(word)![2]!);
    if (runs.at(-1)?.plain === plain) runs.at(-1)!.words.push(word);
    else runs.push({ plain, words: [word] });
  }
  const quote = (run: string): string =>
    run.replace(PUNCTUATED, (_, open: string, middle: string, close: string) => open + span(middle) + close);
  return runs.map(({ plain, words }) => (plain ? words.join(' ') : quote(words.join(' ')))).join(' ');
}

function span(text: string): string {
  const content = visibleLine(clip(text, LONGEST_PIECE)) || ' ';
  const ticks = backticksAround(content, 1);
  const pad = /^[` ]|[` ]$/.test(content) ? ' ' : '';
  return ticks + pad + content + pad + ticks;
}

function fenced({ kind, text }: NonNullable<Entry['block']>): string {
  // The hand-off has its own limit.
  let content = kind === 'diff' ? visible(text) : printable(clip(text, LONGEST_BLOCK));
  // A forge does not wrap a fenced block.
  if (kind === 'prose') content = content.replace(/(?=.{111})(.{60,110}) /g, '$1\n');
  const fence = backticksAround(content, 3);
  return `${fence}${kind === 'diff' ? 'diff' : 'text'}\n${content}\n${fence}`;
}

function backticksAround(content: string, fewest: number): string {
  const runs = content.match(/`+/g) ?? [];
  return '`'.repeat(runs.reduce((needed, run) => Math.max(needed, run.length + 1), fewest));
}
