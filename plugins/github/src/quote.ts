import { cutShort, fenced, printable } from '@repoyoke/core/helpers';

/** GitHub's own limit for an issue or a comment. */
const LONGEST_QUOTE = 65_536;

const CODE_OR_COMMENT = /(?<!`)(`+)[^`].*?\1|<!--.*?-->|^<!--.*/gms;
/** Tag characters spell out text that a model reads and no browser shows. */
const TAGS = /[\u{e0000}-\u{e007f}]/gu;

/** Text from GitHub, for a prompt. It cannot end its own block. */
export function quoted(text: string): string {
  return fenced(cutShort(printable(text), LONGEST_QUOTE));
}

/** Markdown without what GitHub hides, so that the agent gets what the person who started it has read. */
export function visibleText(markdown: string): string {
  return markdown.replaceAll(TAGS, '').replaceAll(CODE_OR_COMMENT, (text, ticks?: string) => (ticks ? text : ''));
}
