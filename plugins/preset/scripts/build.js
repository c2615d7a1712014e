// Bundles the command, the library and the kits into dist/. With --types it also writes their declarations.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { writeDeclarations } from './declarations.js';
import { DIST, ROOT } from './paths.js';
import { precompiledValidators } from './validators.js';

/** @type {import('esbuild').BuildOptions} */
const common = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  // Only cosmiconfig's loader for TypeScript configs needs it, and that loader is not used.
  external: ['typescript'],
  // Its main entry hides its imports from a bundler.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  logLevel: 'warning',
};

/** The CommonJS libraries in an ES bundle still ask for `require`. */
const asModule = {
  ...common,
  format: 'esm',
  banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
};

rmSync(DIST, { recursive: true, force: true });
const validators = await precompiledValidators(asModule);
await Promise.all([bundleLibrary(), bundleCommand()]);
if (process.argv.includes('--types')) writeDeclarations();

async function bundleLibrary() {
  const entryPoints = {
    index: 'plugins/preset/src/index.ts',
    helpers: 'core/src/helpers.ts',
    testing: 'plugins/preset/src/testing/index.ts',
    'provider-kit': 'plugins/provider-kit/src/index.ts',
  };
  await build({ ...asModule, plugins: [validators], entryPoints, outdir: DIST, splitting: true });
}

/** One function in ASCII, which bin.cjs compiles and calls. */
async function bundleCommand() {
  const { outputFiles } = await build({
    ...common,
    plugins: [validators],
    entryPoints: ['plugins/preset/src/cli.ts'],
    format: 'cjs',
    write: false,
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    legalComments: 'eof',
    banner: { js: '(function (require, __filename, importModule) { "use strict";' },
    footer: { js: 'function bundleUrl() { return require("node:url").pathToFileURL(__filename).href; } })' },
    define: { 'import.meta.url': 'BUNDLE_URL' },
  });
  const code = outputFiles[0].text
    .replaceAll(/\bBUNDLE_URL\b/g, 'bundleUrl()')
    .replaceAll(/(?<=await\s|=>\s?)import\(/g, 'importModule(')
    .replaceAll(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  writeFileSync(join(DIST, 'cli.cjs'), code);
}
