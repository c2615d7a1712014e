import { parseEnv } from 'node:util';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { read } from '../support/state.js';

const REQUEST = { provider: 'command', prompt: 'Work' };

test("no variable leads to the user's checkout or to another task, for the agent or in the room", async () => {
  const dump = (name) => `env > "$HOME/${name}"`;
  const w = fixture({ products: [], files: { project: { '.venv/bin/python': '', 'bin/tool': '#!/bin/sh\n' } } });
  w.configure({ validate: [dump('room')] });
  writeFiles(w.project, { '.venv/ca.pem': '' });
  const env = {
    PATH: `${w.project}/.venv/bin:${w.project}/bin:${w.base}/T-0/bin:${w.env.PATH}`,
    VIRTUAL_ENV: `${w.project}/.venv`,
    PYTHONPATH: `${w.project}/src:/opt/lib`,
    SSL_CERT_FILE: `${w.project}/.venv/ca.pem`,
    CARGO_TARGET_DIR: `${w.home}/target`,
    COMPOSE_PROJECT_NAME: 'mine',
  };
  const project = await w.open({ agent: `${dump('$REPOYOKE_TASK')}; echo x > "$REPOYOKE_TASK"`, env });

  await project.prepare('T-0');
  for (const task of ['T-1', 'T-2']) await project.run(task, REQUEST);

  const [first, second, room] = ['T-1', 'T-2', 'room'].map((name) => parseEnv(read(w.home, name)));
  const [tree, checkout] = [w.worktree('T-1', 'project'), room.PWD];
  expect(first).toMatchObject({
    PATH: `${w.env.PATH}:${tree}/.venv/bin:${tree}/bin`,
    VIRTUAL_ENV: `${tree}/.venv`,
    PYTHONPATH: `${tree}/src:/opt/lib`,
    SSL_CERT_FILE: env.SSL_CERT_FILE,
  });
  expect(room).toMatchObject({
    PATH: `${checkout}/.venv/bin:${w.env.PATH}:${checkout}/bin`,
    VIRTUAL_ENV: `${checkout}/.venv`,
  });
  expect([first.CARGO_TARGET_DIR, room.CARGO_TARGET_DIR]).toEqual([undefined, undefined]);
  expect(new Set([env, first, second, room].map((one) => one.COMPOSE_PROJECT_NAME)).size).toBe(4);
});

test('what cannot carry over is named before the agent starts', async () => {
  const w = fixture({ products: [] });
  writeFiles(w.root, { 'project/.tools/go': '', 'venv/lib/python3/site-packages/app.pth': `${w.project}/src\n` });
  const env = { PATH: `${w.project}/.tools:${w.project}/node_modules/.bin:${w.env.PATH}`, VIRTUAL_ENV: w.repo('venv') };

  const { warnings } = await (await w.open({ env })).prepare('T-1');

  expect(warnings).toEqual([
    expect.stringContaining('.tools is on your PATH'),
    expect.stringContaining("venv imports your checkout's code"),
  ]);
});
