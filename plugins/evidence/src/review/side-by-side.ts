import { diffWordsWithSpace } from 'diff';
import type { StructuredPatchHunk } from 'diff';
import { clip, visible } from '../text.ts';
import { markup } from './markup.ts';
import type { Content, Markup } from './markup.ts';

const LONGEST_LINE = 1000;
/** Lines that differ in more words than this are shown as wholly changed. */
const MOST_EDITED_WORDS = 12;

interface Side {
  number: number;
  text: string;
}

export type Row = 'gap' | { changed: boolean; left?: Side; right?: Side };

/** Pairs each run of removed lines with the added lines that follow it. */
export function rowsOf(hunk: StructuredPatchHunk): Row[] {
  const rows: Row[] = hunk.oldStart > 1 ? ['gap'] : [];
  let [oldLine, newLine] = [hunk.oldStart, hunk.newStart];
  let [removed, added]: [Side[], Side[]] = [[], []];
  const flush = (): void => {
    for (let at = 0; at < Math.max(removed.length, added.length); at++) {
      rows.push({ changed: true, left: removed[at], right: added[at] });
    }
    [removed, added] = [[], []];
  };

  for (const line of hunk.lines) {
    const text = line.slice(1);
    if (line[0] === '-') removed.push({ number: oldLine++, text });
    else if (line[0] === '+') added.push({ number: newLine++, text });
    else if (line[0] === ' ') {
      flush();
      rows.push({ changed: false, left: { number: oldLine++, text }, right: { number: newLine++, text } });
    } else {
      const unterminated = added.at(-1) ?? removed.at(-1);
      if (unterminated) unterminated.text += ' ⊘';
    }
  }
  flush();
  return rows;
}

export function rowMarkup(row: Row): Markup {
  if (row === 'gap') return markup`<tr><td colspan="4" class="gap">⋯</td></tr>`;
  const { changed, left, right } = row;
  const [before, after] = [shown(left, changed), shown(right, changed)];
  const words = changed && left && right && diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITED_WORDS });

  const cells = (side: Side | undefined, text: string, kind: 'removed' | 'added'): Markup => {
    if (!side) return markup`<td colspan="2" class="absent"></td>`;
    const own = (words || undefined)?.filter((word) => word[kind] || !(word.added || word.removed));
    const content: Content = own?.map((word) => (word[kind] ? markup`<mark>${word.value}</mark>` : word.value)) ?? text;
    const style = changed && markup` class="${kind}"`;
    return markup`<th${style}>${side.number}</th><td${style}>${content}</td>`;
  };
  return markup`<tr>${cells(left, before, 'removed')}${cells(right, after, 'added')}</tr>\n`;
}

function shown(side: Side | undefined, changed: boolean): string {
  return visible(clip(side?.text ?? '', LONGEST_LINE).replace(/\r$/, changed ? '^M' : ''));
}
