// Later majors set up Intl.Segmenter when they load, which costs every command 10 ms.
import stringWidth from 'string-width';

/** Aligns columns by their width on screen, which colours do not add to and wide characters do. */
export function table(rows: readonly (readonly string[])[], indent = ''): string {
  const widths: number[] = [];
  const measured = rows.map((row) => row.map((text) => ({ text, width: stringWidth(text) })));
  for (const row of measured) row.forEach(({ width }, at) => (widths[at] = Math.max(widths[at] ?? 0, width)));
  const pad = ({ text, width }: { text: string; width: number }, at: number): string =>
    text + ' '.repeat(widths[at]! - width);
  return measured.map((row) => (indent + row.map(pad).join('  ')).trimEnd()).join('\n');
}
