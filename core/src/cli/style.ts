import picocolors from 'picocolors';
import { printable, showCommand } from '../support/text.ts';

export type Colors = ReturnType<typeof picocolors.createColors>;

function colorsFor(stream: { isTTY?: boolean }): Colors {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const forced = Boolean(FORCE_COLOR) && FORCE_COLOR !== '0';
  return picocolors.createColors(!NO_COLOR && (forced || (stream.isTTY === true && TERM !== 'dumb')));
}

/** For stdout and for stderr, since either may be a pipe while the other is a terminal. */
export const out: Colors = colorsFor(process.stdout);
export const err: Colors = colorsFor(process.stderr);

export function paintState(colors: Colors, state: string): string {
  if (state === 'done' || state === 'ready') return colors.green(state);
  if (state === 'running') return colors.cyan(state);
  if (state === 'failed' || state === 'partial') return colors.red(state);
  return ['blocked', 'conflict', 'backing off'].includes(state) ? colors.yellow(state) : colors.dim(state);
}

/** Blocks of text with an empty line between them. */
export function paragraphs(...blocks: (string | false | null | undefined)[]): string {
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

let locatingFlags: string[] = [];

/** A suggested command would not find the project without the flags, such as `--config`, that this one was given. */
export function suggestWith(flags: string[]): void {
  locatingFlags = flags;
}

export function suggestion(text: string): string {
  return text.replace(/^repoyoke(?= )/, () => showCommand(['repoyoke', ...locatingFlags]));
}

/** An error's hint is a command or a sentence. */
export function hintLine(colors: Colors, hint: string): string {
  return `${colors.dim(/^(repoyoke|git|cd) /.test(hint) ? 'next:' : 'hint:')} ${printable(hint)}`;
}

export function nextLine(command: string | null): string | null {
  return command && `${out.dim('next:')} ${suggestion(command)}`;
}
