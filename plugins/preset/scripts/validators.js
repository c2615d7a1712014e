import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { DIST, ROOT } from './paths.js';

const requireInCore = createRequire(join(ROOT, 'core/package.json'));

const LIST_SCHEMAS = `
  import config from './core/config.schema.json';
  import { callSchemas } from './core/src/project/open-project.ts';
  import { optionsSchemaOf } from './core/src/plugins/load.ts';
  import { builtins } from './plugins/preset/src/builtins.ts';
  export { AJV_OPTIONS } from './core/src/config/validate.ts';
  export const schemas = [config, ...builtins.map(optionsSchemaOf), ...callSchemas()];
`;

/**
 * Replaces core's empty table of validators with the compiled ones of the config, the built-ins and the operations.
 * @param {import('esbuild').BuildOptions} options
 * @returns {Promise<import('esbuild').Plugin>}
 */
export async function precompiledValidators(options) {
  const outfile = join(DIST, 'schemas.js');
  await build({ ...options, stdin: { contents: LIST_SCHEMAS, resolveDir: ROOT }, outfile });
  const { schemas, AJV_OPTIONS } = await import(pathToFileURL(outfile).href);
  rmSync(outfile);
  return compile(schemas, AJV_OPTIONS);
}

/**
 * @param {object[]} schemas
 * @param {object} ajvOptions
 * @returns {import('esbuild').Plugin}
 */
function compile(schemas, ajvOptions) {
  const { Ajv } = requireInCore('ajv');
  const ajv = new Ajv({ ...ajvOptions, code: { source: true, esm: true } });
  const texts = [...new Set(schemas.map((schema) => JSON.stringify(schema)))];
  const names = texts.map((_, position) => `validator${position}`);
  texts.forEach((text, position) => ajv.addSchema(JSON.parse(text), names[position]));
  const code = requireInCore('ajv/dist/standalone')(ajv, Object.fromEntries(names.map((name) => [name, name])));
  const entries = texts.map((text, position) => `[${JSON.stringify(text)}, ${names[position]}]`);
  const contents = `${code}\nexport const precompiled = new Map([${entries.join(', ')}]);`;
  return {
    name: 'precompiled-validators',
    setup: (bundler) => bundler.onLoad({ filter: /core\/src\/config\/precompiled\.ts$/ }, () => ({ contents })),
  };
}
