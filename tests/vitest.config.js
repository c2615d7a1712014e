import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const root = fileURLToPath(new URL('..', import.meta.url));

function project(name, include, exclude = []) {
  return {
    test: {
      name,
      root,
      include,
      exclude: ['**/node_modules/**', ...exclude],
      // Limits against a hang only: no test measures time.
      testTimeout: 300_000,
      hookTimeout: 300_000,
      // The built product runs as users get it, untouched by the test runner.
      server: { deps: { external: [/plugins\/preset\/dist\//] } },
      isolate: false,
    },
  };
}

export default defineConfig({
  test: {
    maxWorkers: 3,
    projects: [
      project(
        'main',
        ['tests/**/*.test.js'],
        ['tests/providers/**', 'tests/installs/**', 'tests/system/**', 'tests/tools/**'],
      ),
      project('tools', ['tests/tools/**/*.test.js']),
      project('system', ['tests/system/**/*.test.js']),
      project('providers', ['tests/providers/**/*.test.js']),
      project('installs', ['tests/installs/**/*.test.js']),
    ],
  },
});
