import { existsSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { failure, fixture } from '../support/fixture.js';

test("a command in a product's checkout names its project, and once that has been used, works on it", async () => {
  const w = fixture({ products: ['app1'], config: { defaults: { validate: ['false'] } } });
  const inProduct = { cwd: w.repo('app1'), agent: 'date > ../app1/a' };
  w.git(w.root, 'init', '--quiet', 'stranger');
  writeFiles(w.repo('stranger'), { 'repoyoke.config.cjs': `require('node:fs').mkdirSync('${w.repo('ran')}')` });

  expect(await failure(w.open(inProduct))).toMatchObject({
    message: `${w.repo('app1')} is a product of ${w.project}.`,
    hints: [`cd ${w.project}`, expect.any(String)],
  });
  expect(existsSync(w.repo('ran'))).toBe(false);

  await (await w.open()).prepare('T-1');
  w.git('app1', 'worktree', 'add', '--quiet', w.repo('far', 'away'));
  const events = [];
  const project = await w.open({ ...inProduct, cwd: w.repo('far', 'away'), onProgress: (event) => events.push(event) });
  expect(events).toEqual([{ type: 'note', text: expect.stringContaining(w.project) }]);
  expect(await failure(project.run('T-1', { provider: 'command', prompt: 'Go' }))).toMatchObject({ exitCode: 5 });

  w.configure({ repos: [] });
  expect((await w.open(inProduct)).config).toMatchObject({ file: null, project: { source: w.repo('app1') } });
});

test('remove takes several tasks, and one that holds work does not keep the others', async () => {
  const w = fixture({ products: [] });
  const project = await w.open();
  for (const id of ['A', 'B', 'C']) await project.prepare(id);
  writeFiles(w.worktree('B', 'project'), { 'work.txt': 'mine' });

  expect((await w.json(['remove', 'A', 'typo'])).code).toBe(2);
  expect((await project.list()).length).toBe(3);
  const { code, tasks, error } = await w.json(['remove', 'A', 'B', 'C']);

  expect([code, error.message]).toEqual([7, expect.stringContaining('B holds work')]);
  expect(tasks.map(({ state }) => state)).toEqual(['done', 'ready', 'done']);
});
