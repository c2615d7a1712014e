import fc from 'fast-check';
import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';
import { editEvidence, openWithCommand, read, recordsOf, reportingProvider } from './support.js';

const MARKUP = [
  ['<script>alert(1)</script>', '<img src=x onerror=alert(1)>', '"><b>', '<!--', '&lt;', '</code></pre>'],
  ['[link](x)', '![image](x)', '[^1]', '**bold**', '_slant_', '~~gone~~', '$x$', ':smile:', '| a | b |', '\\'],
  ['`', '``', '\n```\n', '\n~~~\n', '\n# heading', '\n> quote', '\n===\n', '1. ', '- [x] ', '    ', '\r', '\n\n'],
  ['@octocat', 'fixes #12', 'GH-12', 'www.example.invalid', 'https://example.invalid', 'a@example.invalid'],
  ['\u001b[31m', '\u001b]0;title\u0007', '\u009b2J', '\u202e', '\b', ' ', '(', ')', '!', 'word', '日本語'],
].flat();

const STEERING = /[^\P{Cc}\t\n]|\u202e/u;
const tagsOf = (html) => [...new Set(html.match(/(?<=<)[\w!]+/g))];

function expectOnlyText(markdown) {
  expect(markdown).not.toMatch(STEERING);
  const html = micromark(markdown, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] });
  expect(['h1', 'h2', 'p', 'ul', 'li', 'pre', 'code']).toEqual(expect.arrayContaining(tagsOf(html)));
  expect(html.match(/<h1>/g)).toHaveLength(1);
  // What a forge links after Markdown is done with it.
  expect(html.replace(/<code[^]*?<\/code>/g, '')).not.toMatch(/@|#\d|GH-\d|:\w+:|\$/);
  return html;
}

test('file names and agent text stay text in the result and in the page', async () => {
  const workspace = fixture({ products: [] });
  const text = MARKUP.join(' ');
  const events = ['message', 'refused'].map((type) => ({ type, text }));
  const { project, evidence } = await openWithCommand(workspace, { plugins: [reportingProvider('true', events)] });
  await project.prepare('T-1');
  const names = MARKUP.map((piece) => `${piece.replaceAll('/', '')}.txt`);
  const files = [...names, '.github/workflows/<i>`@x`.yml'].map((name) => [name, `${text}\n`]);
  writeFiles(workspace.worktree('T-1', 'project'), Object.fromEntries(files));
  const { report } = await failure(project.agent('T-1', { provider: 'reporter', prompt: text }));

  const { result, summary } = recordsOf(report);
  expectOnlyText(summary);
  const html = expectOnlyText(result);
  for (const name of ['&lt;img src=x onerror=alert(1)&gt;.txt', '``.txt', '\\n# heading.txt', '^[[31m.txt']) {
    expect(html).toContain(`<code>${name}</code>`);
  }

  const output = `${workspace.root}/out/page.html`;
  expect((await evidence('T-1', { output })).data.records.review).toBe(output);
  const page = read(output);
  expect(page).not.toMatch(STEERING);
  for (const tag of ['script', 'img', 'b', 'i', '!', 'link']) expect(tagsOf(page)).not.toContain(tag);
  expect(page).toContain('&#60;img src=x onerror=alert(1)&#62;.txt');
  expect(page).toContain('^[]0;title');
  expect(page).toContain(`content="default-src 'none'; style-src 'unsafe-inline'"`);

  const hostile = fc.array(fc.constantFrom(...MARKUP), { maxLength: 6 }).map((pieces) => pieces.join(''));
  const staysText = fc.asyncProperty(hostile, async (mixed) => {
    editEvidence(report, (stored) => {
      Object.assign(stored, { prompt: mixed, warnings: [mixed], changes: [{ ...stored.changes[0], path: mixed }] });
      Object.assign(stored.error, { message: mixed });
      Object.assign(stored.findings[0], { id: mixed, message: mixed, diff: mixed });
      Object.assign(stored.agent_runs[0], { final_message: mixed, refused: [mixed], model: mixed, version: mixed });
    });
    expect(expectOnlyText((await evidence('T-1')).text)).toContain('<h2>Warnings</h2>');
  });
  await fc.assert(staysText, { seed: 1, numRuns: 60 });
});

test('the page puts old and new lines side by side, and says why it cannot', async () => {
  const files = { project: { 'a.txt': 'keep\nconst token = 1;\ngone\n', 'run.sh': 'true\n' } };
  const { project, evidence } = await openWithCommand(fixture({ products: [], files }), {
    agent: `printf 'keep\\nconst secret = 1;\\n' > a.txt; chmod +x run.sh; printf 'a\\0b' > data.bin; ln -s a.txt link`,
  });
  await project.run('T-1', { provider: 'command', prompt: 'Rename' });
  const page = read((await evidence('T-1', { html: true })).data.records.review);

  const rows = page.match(/<tr>.*<\/tr>/g).map((row) => row.match(/(?<=<t[dh][^>]*>).*?(?=<\/t[dh]>)/g));
  expect(rows).toEqual([
    ['1', 'keep', '1', 'keep'],
    ['2', 'const <mark>token</mark> = 1;', '2', 'const <mark>secret</mark> = 1;'],
    ['3', 'gone', ''],
    ['', '1', 'a.txt ⊘'],
  ]);
  for (const note of ['Binary file: 3 bytes', 'file → executable', 'symlink']) expect(page).toContain(note);
});
