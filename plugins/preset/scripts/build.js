// Bundles the command, the library and the kits into dist/. With --types it also writes their declarations.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { bundleCommand } from './command.js';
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
  alias: {
    // Its main entry hides its imports from a bundler.
    'jsonc-parser': 'jsonc-parser/lib/esm/main.js',
    debug: './plugins/preset/scripts/silent-debug.cjs',
  },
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
await Promise.all([bundleLibrary(), bundleCommand(common, validators), bundleBridge()]);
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

/** The program that talks to an ACP agent. It is one file, so that a sandbox needs to show no other. */
async function bundleBridge() {
  const entryPoints = ['plugins/acp/src/bridge.ts'];
  await build({ ...asModule, entryPoints, outfile: join(DIST, 'acp-bridge.mjs'), minify: true });
}
