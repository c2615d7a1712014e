import type { Task } from '@repoyoke/core';
import type { Evidence } from '../record/format.ts';
import { describe } from '../result/describe.ts';
import { verdictOf } from '../result/outcome.ts';
import { changesMarkup } from './changes.ts';
import { entriesMarkup } from './entries.ts';
import { markup } from './markup.ts';
import { STYLE } from './style.ts';

/** One page that needs nothing else, and that a browser lets load and run nothing. */
export async function reviewPage(task: Task, evidence: Evidence): Promise<string> {
  const { tone, outcome, sections } = describe(evidence, 'owner');
  const [verdict] = verdictOf(evidence, 'owner');
  const parts = sections
    .filter(({ heading }) => heading !== 'Changes')
    .map(({ heading, entries }) => ({ heading, content: entriesMarkup(entries) }));
  if (evidence.changes.length > 0) {
    const { files, diffs } = await changesMarkup(task, evidence);
    parts.unshift({ heading: 'Files', content: files });
    // The diffs are long, so they come last.
    parts.push({ heading: 'Changes', content: diffs });
  }

  const anchor = (heading: string): string => heading.toLowerCase().replaceAll(' ', '-');
  const links = parts.map(({ heading }) => markup`<a href="#${anchor(heading)}">${heading}</a>`);
  const body = parts.map(
    ({ heading, content }) => markup`<section id="${anchor(heading)}"><h2>${heading}</h2>\n${content}</section>\n`,
  );
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${evidence.task}: ${verdict}</title>
<style>${STYLE}</style>
</head>
<body>
<header class="${tone}"><h1>${evidence.task} <span class="verdict">${verdict}</span></h1>
${entriesMarkup(outcome)}</header>
<nav>${links}</nav>
<main>
${body}</main>
<footer>Recorded by repoyoke at ${evidence.updated_at}</footer>
</body>
</html>
`.source;
}
