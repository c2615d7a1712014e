import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { coreCommands } from '../../core/src/cli/main.ts';
import { globalFlagsWith, isForPrograms, parse } from '../../core/src/cli/program.ts';
import { hooksWithoutProject } from '../../core/src/plugins/host.ts';
import { optionsSchemaOf } from '../../core/src/plugins/load.ts';
import { builtins } from '../../plugins/preset/src/builtins.ts';
import { blocksOf, PAGES, ROOT } from '../support/docs.js';
import { read } from '../support/state.js';

// `npm run docs` rewrites the generated part of each page.

const MARK = '<!-- Generated from the definitions by `npm run docs`. -->\n';
const hooks = await hooksWithoutProject(builtins);
const commands = hooks.defineCommands.call(coreCommands()).filter(({ name }) => !isForPrograms(name));
const schema = JSON.parse(read(ROOT, 'core/config.schema.json'));

const cell = (text) =>
  text.replaceAll('|', '\\|').replaceAll(/`[^`]*`|</g, (match) => (match === '<' ? '&lt;' : match));
const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows].map((row) => `| ${row.map(cell).join(' | ')} |`).join('\n');
const flagTable = (options) =>
  table(
    ['Flag', 'Meaning'],
    options.map(({ flags, description, repeats }) => [`\`${flags}\``, description + (repeats ? ' (repeats)' : '')]),
  );

function keyTable(properties, prefix = '') {
  const describe = ({ description, $ref }) => description ?? schema.definitions[$ref.split('/').at(-1)].description;
  return table(
    ['Key', 'Meaning'],
    Object.entries(properties).map(([key, property]) => [`\`${prefix}${key}\``, describe(property)]),
  );
}

function expectGenerated(page, sections) {
  const [written] = read(ROOT, page).split(MARK);
  return expect(`${written}${MARK}\n${sections.filter(Boolean).join('\n\n')}\n`).toMatchFileSnapshot(join(ROOT, page));
}

test('the command reference matches the definitions', async () => {
  const rows = commands.map(({ name, arguments: args = [], summary, options = [] }) => [
    `\`${[name, ...args].join(' ')}\``,
    summary,
    options.map(({ flags }) => `\`${/--[\w-]+/.exec(flags)[0]}\``).join(' '),
  ]);
  const uses = commands.flatMap(({ name, options = [] }) => options.map((option) => ({ ...option, name })));
  const same = (one, other) => one.flags === other.flags && one.description === other.description;
  const meanings = uses.filter((use, at) => uses.findIndex((other) => same(use, other)) === at);
  // A flag that means something else on a later command names that command.
  const isReused = ({ flags }, at) =>
    meanings.slice(0, at).some((other) => other.flags.split(' ')[0] === flags.split(' ')[0]);
  const flags = meanings.map((use, at) => (isReused(use, at) ? { ...use, flags: `${use.name} ${use.flags}` } : use));
  await expectGenerated('docs/commands.md', [
    '## Commands',
    '`repoyoke <command> --help` has an example of each.',
    table(['Command', 'Does', 'Flags'], rows),
    '## Flags',
    `The first ${globalFlagsWith(builtins).length} work on every command.`,
    flagTable([...globalFlagsWith(builtins), ...flags]),
  ]);
});

test('the config reference matches the schemas', async () => {
  const isPerRepo = (key) => key in schema.definitions.repo.properties;
  const keysOf = ({ properties }, keep) => Object.fromEntries(Object.entries(properties).filter(([key]) => keep(key)));
  const own = builtins.flatMap(({ name, optionsSchema }) =>
    Object.entries(optionsSchema?.properties ?? {}).map(([key, value]) => [`${name}.${key}`, value]),
  );
  await expectGenerated('docs/config.md', [
    '## Keys',
    keyTable(keysOf(schema, (key) => !isPerRepo(key))),
    '## Keys of a repo',
    'Under `repos[]` or `defaults`, and at the top for the project. Only products have `name`, `path` and `url`.',
    keyTable(schema.definitions.repo.properties),
    '## Options of every provider',
    keyTable(optionsSchemaOf({ provider: {} }).properties, '<provider>.'),
    '## Options of the built-in plugins',
    keyTable(Object.fromEntries(own)),
  ]);
});

test("every command's help has an example, and every command line in the docs parses", () => {
  for (const { name } of commands)
    expect(parse([name, '--help'], commands, '').text).toMatch(new RegExp(`Example:\n .*repoyoke ${name}`));

  const shell = PAGES.flatMap(blocksOf).filter(({ language }) => ['sh', 'console'].includes(language));
  const lines = shell.flatMap(({ text }) => text.replaceAll('\\\n', '').match(/(?<=^(\$ )?repoyoke ).*/gm) ?? []);
  expect(lines.length).toBeGreaterThan(30);
  for (const line of lines) {
    const words = line.replace(/\s+(#|\||>|&&) .*/, '').match(/("[^"]*"|'[^']*'|\S)+/g);
    expect(() => parse(words, commands, '', globalFlagsWith(builtins)), line).not.toThrow();
  }
});

test.each(PAGES)('the links in %s lead somewhere', (page) => {
  const targets = Array.from(read(ROOT, page).matchAll(/\]\((?!https?:|#)([^)#]+)/g), ([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
});
