import { spawnSync } from 'node:child_process';
import { existsSync, openSync, rmSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { agentFlags, BIN, failure, fixture } from '../support/fixture.js';

/** A few hundred bytes that stand for nine to the power of twelve values. */
const ALIASES = Array.from({ length: 12 }, (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]`);

test('a config that would be passed over is refused by name', async () => {
  const w = fixture({ products: [], config: false });
  const openWith = (files) => {
    writeFiles(w.project, files);
    return w.open().finally(() => Object.keys(files).forEach((name) => rmSync(w.repo('project', name))));
  };

  const near = `repoyoke.yaml .repoyoke.yml .repoyoke repoyokerc .repoyoke.config.json repoyoke-config.yml
    repoyoke.config.ts repoyoke.toml repoyoke.config.yaml.txt .config/repoyoke.yaml .repoyoke/config.yaml Repoyoke.YML`;
  for (const name of near.split(/\s+/)) {
    const { message } = await failure(openWith({ [name]: 'validate: [make]' }));
    expect(message).toContain(`${w.repo('project', name)} looks like a config`);
  }
  for (const second of ['repoyoke.config.yaml', 'repoyoke.yml']) {
    const { message } = await failure(openWith({ '.repoyokerc': 'provider: a', [second]: 'validate: [make]' }));
    expect(message).toContain(`.repoyokerc and ${w.repo('project', second)} are both configs`);
  }

  const others = { repoyoke: '#!/bin/sh', 'repoyoke.mjs': '1', 'repoyoke.md': '#', 'repoyoke.json': '' };
  expect((await openWith(others)).config.file).toBeNull();
  const imported = { '.repoyokerc': '$import: repoyoke.config.yaml', 'repoyoke.config.yaml': 'validate: [make]' };
  expect((await openWith(imported)).config.project.validate).toEqual(['make']);
});

test('aliases may be used, but not to grow past the limit', async () => {
  const w = fixture({ products: [], config: false });
  const openWith = (text) => (writeFiles(w.project, { '.repoyokerc': text }), w.open());

  for (const text of [ALIASES.join('\n'), 'repos: &a [*a]'])
    expect((await failure(openWith(text))).message).toMatch(/aliases written out, is larger than the limit of 1 MB/);
  const { config } = await openWith('validate: &all [make]\nrepos: [{ name: a, path: ../a, validate: *all }]');
  expect(config.repos[0].validate).toEqual(['make']);
});

test('endless and multiplied prompts are refused before anything starts', async () => {
  const w = fixture({ products: [] });
  writeFiles(w.root, {
    'aliases.yaml': ['- id: a', ...ALIASES].join('\n  '),
    'long.md': 'x'.repeat(9 * 1024 * 1024),
    'shared.yaml': Array.from({ length: 1000 }, (_, n) => `- { id: T${n}, prompt_file: long.md }`).join('\n'),
  });

  for (const args of [
    ['run', 'T-1', '--prompt-file', '/dev/zero'],
    ['batch', '../aliases.yaml'],
    ['batch', '../shared.yaml'],
  ])
    expect(await w.json(args)).toMatchObject({ code: 2, error: { message: expect.stringMatching(/the limit of/) } });
  expect(existsSync(w.base)).toBe(false);
});

test('the ids of a batch stay as typed', async () => {
  const w = fixture({ products: [] });
  writeFiles(w.root, { 'b.yaml': '- &a { id: 007, prompt: 1.0 }\n- { <<: *a, id: 1.10, needs: [007], model: }' });

  const { tasks } = await w.json(['batch', '../b.yaml', ...agentFlags('date > $REPOYOKE_TASK').slice(2, 4)]);

  expect(tasks.map(({ task, state }) => `${task} ${state}`)).toEqual(['007 done', '1.10 done']);
});

test('every missing repo is named at once', async () => {
  const w = fixture({ products: [], config: { repos: ['a', 'b'].map((name) => ({ name, path: `../${name}` })) } });

  expect((await failure((await w.open()).sources())).message).toMatch(/^a: .* does not exist.\nb: .* does not exist/m);
});

test.runIf(existsSync('/dev/full'))('output that cannot be written is an error', () => {
  const stdio = ['ignore', openSync('/dev/full', 'w'), 'pipe'];

  const { status, stderr } = spawnSync(process.execPath, [BIN, '--version'], { stdio, encoding: 'utf8' });

  expect([status, stderr]).toEqual([1, expect.stringMatching(/output could not be written: ENOSPC/)]);
});
