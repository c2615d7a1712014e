import { Ajv } from 'ajv';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { optionsSchemaOf } from '../../core/src/plugins/load.ts';
import { builtins } from '../../plugins/preset/src/builtins.ts';
import { blocksOf, PAGES, ROOT } from '../support/docs.js';
import { read } from '../support/state.js';

const ajv = new Ajv({ allErrors: true, allowUnionTypes: true, strictTypes: false });
const shipped = (file) => JSON.parse(read(ROOT, file));
const yamlBlocks = PAGES.flatMap(blocksOf).filter(({ language }) => language === 'yaml');
// The other YAML in the docs is a workflow or a batch, which have tests of their own.
const configs = yamlBlocks.filter(({ text }) => !/^(jobs:|- )/m.test(text));

test('the shipped schemas are valid JSON Schema', () => {
  for (const file of ['core/config.schema.json', 'plugins/evidence/evidence.schema.json'])
    expect(ajv.validateSchema(shipped(file))).toBe(true);
  expect(configs.length).toBeGreaterThan(5);
});

test.each(configs)('an example config in $page fits the schemas', ({ text }) => {
  const config = load(text);

  expect(ajv.validate(shipped('core/config.schema.json'), config), ajv.errorsText()).toBe(true);
  for (const plugin of builtins.filter(({ name }) => config.plugins?.[name])) {
    expect(ajv.validate(optionsSchemaOf(plugin), config.plugins[plugin.name]), ajv.errorsText()).toBe(true);
  }
});
