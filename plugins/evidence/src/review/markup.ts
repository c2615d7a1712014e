import { printable } from '@repoyoke/core/helpers';

/** HTML that is safe as it stands. Text can never be taken for it. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | undefined | false | Content[];

/** A template whose values are escaped, for an element's content or a double-quoted attribute. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.reduce((source, part, at) => source + sourceOf(values[at - 1]) + part));
}

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  if (content === undefined || content === false) return '';
  return printable(String(content)).replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
