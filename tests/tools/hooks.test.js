import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { failure } from '../support/fixture.js';
import { scene } from './scene.js';

const FORMATTER =
  '#!/bin/sh\nstatus=0\nfor file; do grep -q messy "$file" && sed -i s/messy/tidy/ "$file" && status=$FIXED; done\nexit $status\n';

const MANAGERS = {
  'husky with lint-staged and commitlint': {
    manifest: {
      scripts: { prepare: 'husky' },
      devDependencies: { husky: '9', 'lint-staged': '15', '@commitlint/cli': '19' },
      'lint-staged': { '*.txt': 'env FIXED=0 ./format' },
      commitlint: { rules: { 'type-empty': [2, 'never'] } },
    },
    files: { '.husky/pre-commit': 'lint-staged\n', '.husky/commit-msg': 'commitlint --edit "$1"\n' },
    checksMessage: true,
  },
  lefthook: {
    files: {
      'lefthook.yml':
        'pre-commit:\n  commands:\n    format:\n      glob: "*.txt"\n      run: FIXED=0 ./format {staged_files}\n      stage_fixed: true\n',
    },
  },
  'pre-commit, which a prepare script installs': {
    manifest: { scripts: { prepare: 'pre-commit install && echo installed' } },
    files: {
      '.pre-commit-config.yaml':
        'repos:\n- repo: local\n  hooks:\n  - { id: format, name: format, language: system, entry: env FIXED=1 ./format, files: txt$ }\n',
    },
  },
  'simple-git-hooks': {
    manifest: {
      devDependencies: { 'simple-git-hooks': '2' },
      'simple-git-hooks': { 'pre-commit': 'FIXED=0 ./format *.txt' },
    },
  },
};

test.for(Object.keys(MANAGERS))(
  '%s: hooks run in a fresh clone and over a kept install, and their formatting lands',
  async (name) => {
    const { manifest, files, checksMessage } = MANAGERS[name];
    const w = scene({
      products: [],
      files: { project: { ...files, format: FORMATTER, '.gitignore': 'node_modules\n' } },
    });
    if (manifest) {
      w.commit('project', { 'package.json': JSON.stringify({ name: 'app', ...manifest }) });
      await w.settle('project', 'npm install --package-lock-only --ignore-scripts');
    }
    const config = readFileSync(w.repo('project', '.git/config'), 'utf8');

    for (const task of ['T-1', 'T-2']) {
      const report = await w.run(task, `echo messy > ${task}.txt`, { message: 'feat: add a note' });
      expect(report).toMatchObject({ state: 'done', warnings: [] });
      expect(w.git('project', 'show', `main:${task}.txt`)).toBe('tidy');
    }

    if (manifest?.devDependencies) expect(w.debug).toContain('project: the room kept its install');
    if (checksMessage)
      expect(await failure(w.run('T-3', 'echo x > x.txt', { message: 'Whatever' }))).toMatchObject({
        reason: 'message',
      });
    expect(readFileSync(w.repo('project', '.git/config'), 'utf8')).toBe(config);
    expect(existsSync(w.repo('project', '.git/hooks/pre-commit'))).toBe(false);
  },
);

test("with no sandbox too, installs of hooks in a worktree leave the user's git folder alone", async () => {
  const w = scene({
    sandbox: false,
    products: [],
    config: { setup: { install: 'pre-commit install && lefthook install' } },
  });
  w.commit('project', { ...MANAGERS.lefthook.files, '.pre-commit-config.yaml': 'repos: []\n' });
  expect((await (await w.open()).prepare('T-1')).setup).toMatchObject([{ passed: true }]);
  expect(existsSync(w.repo('project', '.git/hooks/pre-commit'))).toBe(false);
});
