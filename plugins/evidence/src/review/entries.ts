import type { Entry, Line } from '../result/document.ts';
import { clip, visible, visibleLine } from '../text.ts';
import { markup } from './markup.ts';
import type { Content, Markup } from './markup.ts';

const LONGEST_PIECE = 2000;
const LONGEST_BLOCK = 50_000;

const PATCH_LINES: [start: RegExp, style: string][] = [
  [/^(?:#|diff |new |old |deleted |--- |\+\+\+ |@@)/, 'meta'],
  [/^\+/, 'added'],
  [/^-/, 'removed'],
];

export function lineMarkup(line: Line): Content {
  return line.map((piece) =>
    typeof piece === 'string'
      ? clip(piece, LONGEST_PIECE)
      : markup`<code>${visibleLine(clip(piece.code, LONGEST_PIECE))}</code>`,
  );
}

export function entriesMarkup(entries: Entry[]): Markup[] {
  return entries.map(({ line, listed, tone = 'plain', block }, at) => {
    const [words, under] = [line && lineMarkup(line), block && blockMarkup(block)];
    if (!listed) return markup`${words && markup`<p class="${tone}">${words}</p>`}${under}\n`;
    const [open, close] = [!entries[at - 1]?.listed && markup`<ul>`, !entries[at + 1]?.listed && markup`</ul>`];
    return markup`${open}<li class="${tone}">${words}${under}</li>${close}\n`;
  });
}

function blockMarkup({ kind, text }: NonNullable<Entry['block']>): Markup {
  if (kind !== 'diff') return markup`<pre class="${kind}">${clip(text, LONGEST_BLOCK)}</pre>`;
  const styleOf = (line: string): string | undefined => PATCH_LINES.find(([start]) => start.test(line))?.[1];
  const lines = visible(text).split('\n');
  return markup`<pre class="patch">${lines.map((line) => markup`<span class="${styleOf(line)}">${line}\n</span>`)}</pre>`;
}
