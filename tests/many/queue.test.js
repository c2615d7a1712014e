import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { REQUEST, withApp } from '../room/support.js';
import { failure } from '../support/fixture.js';
import { gitWrapper } from '../support/git-wrapper.js';
import { read } from '../support/state.js';

/** Commits a task for each script. The validation notes the files that it saw, and fails on `bad`, or on `x` with `y`. */
async function committed(scripts) {
  const w = withApp({});
  const project = await w.open({ agent: 'read -r line; cd ../app; eval "$line"' });
  for (const [id, prompt] of Object.entries(scripts)) await project.run(id, { ...REQUEST, prompt, merge: false });
  const validate = ['echo [a-z]* >> "$HOME/runs"; test ! -e bad && { test ! -e x || test ! -e y; }'];
  w.configure({ repos: [{ name: 'app', path: '../app', validate }] });
  return { w, ids: Object.keys(scripts), runs: () => read(w.home, 'runs').trim().split('\n') };
}

test('tasks that wait together are validated once, each branch moves once, and each keeps its evidence', async () => {
  const { w, ids, runs } = await committed({ A: 'touch a', B: 'touch b', C: 'touch c' });
  const moves = (repo) => w.git(repo, 'reflog', 'main').split('\n').length;
  const before = [moves('app'), moves('project')];

  const { code, tasks } = await w.json(['merge', ...ids]);

  expect([code, runs()]).toEqual([0, ['a b c']]);
  expect([moves('app'), moves('project')]).toEqual(before.map((count) => count + 1));
  expect(tasks[1]).toMatchObject({ step: 'remove', validated_with: ['C', 'A'], validations: [{ passed: true }] });
  expect(w.git('app', 'log', '--first-parent', '--format=%(trailers:key=Refs,valueonly,separator=)', 'main')).toBe(
    'C\nB\nA',
  );
  expect(w.git('project', 'ls-files', '*result.md').split('\n')).toHaveLength(3);
  for (const id of ['B', 'C']) expect(await w.json(['evidence', id, '--verify'])).toMatchObject({ code: 0 });
});

test('a conflict, a bad task and two that fail only together cost the others nothing', async () => {
  const scripts = {
    A: 'echo a > same',
    B: 'echo b > same',
    X: 'touch x',
    BAD: 'touch bad',
    Y: 'touch y',
    Z: 'touch z',
  };
  const { w, ids, runs } = await committed(scripts);

  const { tasks } = await (await w.open()).mergeMany(ids);

  expect(tasks.map(({ error }) => error?.reason)).toEqual([
    undefined,
    'landing',
    undefined,
    'validation',
    'validation',
    undefined,
  ]);
  expect(w.git('app', 'ls-files')).toBe('README.md\nsame\nx\nz');
  // Each was blamed only after it had failed with nothing but what had landed.
  expect(runs()).toEqual(expect.arrayContaining(['bad same x', 'same x y']));
});

test("a kill between two branches' moves is finished by the same command", async () => {
  const { w, ids } = await committed({ A: 'touch a', B: 'touch b' });
  const env = gitWrapper(w, `[ "$1 $PWD" = "merge ${w.project}" ] && { kill -9 $(cat "$HOME/pid"); exit 1; }`);
  const { child, done } = w.start(['merge', ...ids], { env });
  writeFiles(w.home, { pid: String(child.pid) });
  expect((await done).signal).toBe('SIGKILL');
  const landed = w.git('app', 'rev-parse', 'main');

  expect(await w.json(['merge', ...ids])).toMatchObject({ code: 0 });

  expect([w.git('app', 'rev-parse', 'main'), w.git('app', 'ls-files')]).toEqual([landed, 'README.md\na\nb']);
  expect(w.git('project', 'ls-files', '*result.md').split('\n')).toHaveLength(2);
});

test('a task that passes with others loses the finding of its earlier failure', async () => {
  const { w, ids } = await committed({ A: 'touch a', B: 'touch b' });
  const project = await w.open();
  w.commit('app', { bad: '' });
  expect(await failure(project.merge('A'))).toMatchObject({ report: { findings: [{ id: 'app:validate' }] } });
  w.git('app', 'revert', '--no-edit', 'HEAD');

  expect((await project.mergeMany(ids)).tasks[0]).toMatchObject({ step: 'remove', findings: [] });
});
