import { expect, test } from 'vitest';
import { describe } from '../../plugins/evidence/src/result/describe.ts';
import { toMarkdown } from '../../plugins/evidence/src/result/markdown.ts';
import { failure, fixture } from '../support/fixture.js';
import { editEvidence, openWithCommand, read, recordsOf, RUN } from './support.js';

test('a rename shows as one in --stat, the result and the page, which opens on its files', async () => {
  const lines = Array.from({ length: 100 }, (_, at) => `line ${at}\n`).join('');
  const ws = fixture({ products: ['app1'], files: { app1: { 'a.txt': lines } } });
  const agent = "cd ../app1; sed 's/^line 50$/other/' a.txt > b.txt; rm a.txt";
  const { project, evidence } = await openWithCommand(ws, { agent });
  const report = await project.run('T', RUN);

  expect((await ws.cli(['diff', 'T', '--stat'])).stdout).toMatch(/^app1:a.txt → app1:b.txt +renamed +\+1 -1\n\n1 file/);
  expect(recordsOf(report).result).toMatch(
    /1 file changed.*\(\+1 −1\)[^]*renamed `app1:a.txt → app1:b.txt` \(\+1 −1\)/,
  );
  await evidence('T', { output: `${ws.root}/page.html` });
  const page = read(`${ws.root}/page.html`);
  expect(page).toMatch(/<main>\n<section id="files">.*\n<ul><li><a href="#app1-0"><span class="tag renamed">/);
  expect(page).toMatch(/<details id="app1-0"[^]*other/);
  expect(page).not.toContain('line 10');

  await evidence('T', { verify: true });
  editEvidence(report, ({ changes }) => (changes.at(-1).renamed.added = 0));
  expect((await failure(evidence('T', { verify: true }))).exitCode).toBe(3);
});

test('the result says what qualifies a validation', () => {
  const stored = JSON.parse(read(new URL('format-1.json', import.meta.url)));
  const run = { repo: 'app', command: 'make', passed: true, exit_code: 0, duration_ms: 5, output: '', log: '' };
  const validations = [
    { ...run, linked: true, earlier_failures: 2 },
    { ...run, passed: false, exit_code: 1, fails_on_base: true, excused: 'accepted' },
  ];
  const releases = [{ consumer: 'app', library: 'lib', package: 'kit' }];

  const [top, rest] = toMarkdown(describe({ ...stored, validations, releases, validated_with: ['B'] }, 'others')).split(
    '## Validations',
  );

  expect(top).toMatch(
    /`app` needs a release of `kit` by `lib`[^]*passed only after failing[^]*1 failed validation accepted/,
  );
  expect(rest).toMatch(
    /together with `B`[^]*fails on the base too, accepted[^]*linked in, after 2 failures on the same files/,
  );
});
