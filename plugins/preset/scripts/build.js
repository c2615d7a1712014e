// Bundles the command, the library and the kits into dist/. With --types it also writes their declarations.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';
import { writeDeclarations } from './declarations.js';
import { DIST, ROOT } from './paths.js';
import { precompiledValidators } from './validators.js';

/** @type {import('esbuild').BuildOptions} */
const common = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  // Only cosmiconfig's loader for TypeScript configs needs it, and that loader is not used.
  external: ['typescript'],
  // The CommonJS libraries in the bundle ask for Node's own modules by `require`.
  banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  // write-file-atomic hashes it into its temporary names.
  define: { __filename: 'import.meta.url' },
  logLevel: 'warning',
};

rmSync(DIST, { recursive: true, force: true });
await build({
  ...common,
  entryPoints: {
    cli: 'plugins/preset/src/cli.ts',
    index: 'plugins/preset/src/index.ts',
    testing: 'plugins/preset/src/testing/index.ts',
    'provider-kit': 'plugins/provider-kit/src/index.ts',
  },
  outdir: DIST,
  splitting: true,
  plugins: [await precompiledValidators(common)],
});
if (process.argv.includes('--types')) writeDeclarations();
