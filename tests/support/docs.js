import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { read } from './state.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
  ...readdirSync(join(ROOT, 'plugins')).map((name) => `plugins/${name}/README.md`),
];

export function blocksOf(page) {
  return Array.from(read(ROOT, page).matchAll(/^```(\w*)\n([^]*?)^```$/gm), ([, language, text]) => ({
    page,
    language,
    text,
  }));
}

/** The examples whose first line is a comment with a file name, by that name. */
export function filesIn(page) {
  const named = blocksOf(page).map(({ text }) => [/^(?:\/\/|#) ([\w.-]+\.\w+)\n/.exec(text)?.[1], text]);
  return Object.fromEntries(named.filter(([name]) => name));
}
