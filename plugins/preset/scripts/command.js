// The command is a few scripts that bin.cjs compiles and calls: cli.cjs, the compiled validators, and each large library.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { DIST, ROOT } from './paths.js';

/**
 * Code costs time at every start even if it never runs, so these are read only when they are first used. Entries
 * that share code share a script. Importers get only the named exports, also as the default one.
 */
const LARGE_LIBRARIES = {
  ajv: ['ajv'],
  diff: ['diff'],
  execa: ['execa'],
  mcp: ['@modelcontextprotocol/server', '@modelcontextprotocol/server/stdio'],
  proxy: ['proxy-chain'],
  resolve: ['import-meta-resolve'],
  secrets: ['@secretlint/secretlint-rule-preset-recommend'],
  'simple-git': ['simple-git'],
  toml: ['smol-toml'],
  yaml: ['js-yaml'],
};

/** esbuild keys each module's wrapper by its path, and V8 would make a hidden class for every one. */
const WRAPPER_KEY = /(?<=\b__(?:esm|commonJS)\(\{\s?)"[^"]+"(?=\()/g;

const VALIDATORS = 'core/src/config/precompiled.ts';

/** Node takes milliseconds to load each of these, and many files name them that a command never calls. */
const SLOW_BUILTIN = /(?<==\s?)require\(("node:(?:child_process|crypto)")\)(?=[,;}])/g;

/**
 * @param {import('esbuild').BuildOptions} options
 * @param {import('esbuild').Plugin} validators
 */
export async function bundleCommand(options, validators) {
  const entryPoints = ['plugins/preset/src/cli.ts'];
  const libraries = Object.entries(LARGE_LIBRARIES).map(([name, entries]) => {
    const contents = entries.map((entry) => `export * as '${entry}' from '${entry}';`).join('\n');
    return bundleScript(`library-${name}`, { ...options, stdin: { contents, resolveDir: ROOT } });
  });
  await Promise.all([
    bundleScript('cli', { ...options, entryPoints, plugins: [leaveOutLargeLibraries] }),
    bundleScript('validators', { ...options, entryPoints: [VALIDATORS], plugins: [validators] }),
    ...libraries,
  ]);
}

/** @type {import('esbuild').Plugin} */
const leaveOutLargeLibraries = {
  name: 'large-libraries',
  setup(bundler) {
    /** @type {(entry: string, folder: string) => string} */
    const fileOf = (entry, folder) => createRequire(join(folder, 'index.js')).resolve(entry);
    for (const [name, entries] of Object.entries(LARGE_LIBRARIES)) {
      // An importer that has another version of the package keeps it.
      bundler.onResolve({ filter: new RegExp(`^(${entries.join('|')})$`) }, ({ path, resolveDir }) =>
        fileOf(path, resolveDir) === fileOf(path, ROOT) ? { path, namespace: name } : undefined,
      );
      // An import copies a module's own properties and keeps its prototype, so this defers a static import too.
      bundler.onLoad({ filter: /./, namespace: name }, ({ path }) => ({
        contents: `module.exports = Object.create(new Proxy({}, { get: (_, key) => loadScript('library-${name}')['${path}'][key] }));`,
      }));
    }
    bundler.onLoad({ filter: new RegExp(`${VALIDATORS}$`) }, () => ({
      contents: "export const { precompiled } = loadScript('validators');",
    }));
  },
};

/**
 * One function in ASCII.
 * @param {string} name
 * @param {import('esbuild').BuildOptions} options
 */
async function bundleScript(name, options) {
  const { outputFiles } = await build({
    ...options,
    format: 'cjs',
    write: false,
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    legalComments: 'eof',
    banner: { js: '(function (module, require, __filename, importModule, loadScript) { "use strict";' },
    footer: { js: 'function bundleUrl() { return require("node:url").pathToFileURL(__filename).href; } })' },
    define: { 'import.meta.url': 'BUNDLE_URL' },
  });
  const code = outputFiles[0].text
    .replaceAll(/\bBUNDLE_URL\b/g, 'bundleUrl()')
    .replaceAll(/(?<=await\s|=>\s?)import\(/g, 'importModule(')
    .replaceAll(WRAPPER_KEY, 'load')
    .replaceAll(SLOW_BUILTIN, 'new Proxy({}, { get: (_, key) => require($1)[key] })')
    .replaceAll(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  writeFileSync(join(DIST, `${name}.cjs`), code);
}
