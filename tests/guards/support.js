import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { fixture } from '../support/fixture.js';

export const AGENT = { provider: 'command', prompt: 'Do the task' };

export const MANIFEST = '{ "name": "sample", "scripts": { "test": "true" } }\n';
export const FILES = { 'package.json': MANIFEST, 'src/a.txt': 'a\n', '.gitignore': '.env\nnode_modules/\ntmp/\n' };

/** What husky 9.1.7 writes during an install, with shorter scripts. */
export const HUSKY = `git config core.hooksPath .husky/_ && mkdir -p .husky/_ && printf '*' > .husky/_/.gitignore &&
  echo 'exit 0' > .husky/_/h && printf '#!/usr/bin/env sh\\n. "$(dirname "$0")/h"' > .husky/_/pre-commit &&
  chmod +x .husky/_/pre-commit`;

/** What lefthook 2.3.3 writes: a shared hook that names the worktree, and a checksum. */
export const LEFTHOOK = `G=$(git rev-parse --git-common-dir) && mkdir -p "$G/hooks" "$G/info" &&
  printf '#!/bin/sh\\n%s/node_modules/lefthook -h >/dev/null 2>&1\\nexit 0\\n' "$PWD" > "$G/hooks/pre-commit" &&
  chmod +x "$G/hooks/pre-commit" && date > "$G/info/lefthook.checksum"`;

export const read = (file) => readFileSync(file, 'utf8');
export const idsOf = (report) => [...new Set(report.findings.map(({ id }) => id))].toSorted();

/** The report of a library call that passes or is blocked. Any other failure is thrown. */
export function outcome(promise) {
  return promise.catch((error) => (error.kind === 'blocked' ? error.report : Promise.reject(error)));
}

/** A project and one product, each with a manifest and a source file. */
export function pair({ files, ...options } = {}) {
  const content = { ...FILES, ...files };
  return fixture({ products: ['app1'], files: { project: content, app1: content }, ...options });
}

/** Prepares a task if need be, and runs a script as its agent. */
export async function act(ws, script, task = 'T', options = {}) {
  const project = await ws.open({ agent: script, ...options });
  await project.prepare(task);
  return { project, report: await outcome(project.agent(task, AGENT)) };
}

export function appears(file) {
  return vi.waitUntil(() => existsSync(file), { interval: 10, timeout: 60_000 });
}

/** Shell code that says it has started, then waits until it is let go or the workspace is gone. */
export function pause(started, released) {
  return `touch "${started}"; until [ -e "${released}" ] || [ ! -e "${started}" ]; do sleep 0.02; done`;
}

const LAYOUTS = [
  ['in a product and in the project', ['app1']],
  ['without repos', []],
];

/**
 * Runs each situation's `agent` script in every repo of each layout, where `$G` is the shared git folder and `$USERS`
 * the user's checkout. It must raise exactly `findings` in each, and warn only if `warning` says so.
 */
export function testSituations(situations) {
  describe.each(LAYOUTS)('%s', (_, products) => {
    test.each(Object.entries(situations))('%s', async (_, situation) => {
      const { agent, files, before, findings = [], message, warning, after } = situation;
      const ws = pair({ products, files });
      const repos = ['project', ...products];
      for (const repo of repos) before?.(ws, repo);
      const inRepo = (repo) =>
        `(cd "${ws.worktree('T', repo)}"; USERS="${ws.repo(repo)}"; G="$USERS/.git"; mkdir -p "$G/info" "$G/hooks"\n${agent}\n)`;

      const { project, report } = await act(ws, repos.map(inRepo).join('\n'));

      const label = (repo, id) => (repo === 'project' ? id : `${repo}:${id}`);
      expect(idsOf(report)).toEqual(repos.flatMap((repo) => findings.map((id) => label(repo, id))).toSorted());
      if (message) for (const finding of report.findings) expect(finding.message).toMatch(message);
      const warnings = report.warnings.filter((text) => !/confine|sandbox/.test(text) || warning?.test(text));
      if (warning) expect(warnings).toContainEqual(expect.stringMatching(warning));
      else if (findings.length === 0) expect(warnings).toEqual([]);
      await after?.({ ws, project, report, repos });
    });
  });
}
