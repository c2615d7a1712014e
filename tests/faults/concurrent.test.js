import { expect, test } from 'vitest';
import { EDIT_ALL, fixture } from '../support/fixture.js';
import { expectNothingLeft, REPOS } from '../support/state.js';

test('32 tasks at once over three repos all land, while another project lands in one of them', async () => {
  const w = fixture();
  w.git(w.root, 'init', '--quiet', 'second');
  w.commit('second', { '.repoyokerc.yaml': 'repos: [{ name: common, path: ../app1 }]' });
  const ids = Array.from({ length: 32 }, (_, position) => `T-${position}`);
  const others = ['S-1', 'S-2', 'S-3'];

  const results = await Promise.all([
    ...ids.map((id) => w.run(id, EDIT_ALL)),
    ...others.map((id) => w.run(id, 'echo x > "../common/$REPOYOKE_TASK.txt"', [], { cwd: w.repo('second') })),
  ]);

  expect(results.filter(({ code }) => code !== 0).map(({ error }) => error)).toEqual([]);
  expect(results.flatMap(({ warnings }) => warnings).filter((warning) => !warning.includes('not confined'))).toEqual(
    [],
  );
  for (const repo of REPOS) {
    const expected = [...ids, ...(repo === 'app1' ? others : [])].map((id) => `${id}.txt`);
    expect(w.git(repo, 'ls-files', '*.txt').split('\n')).toEqual(expected.sort());
    expect(w.git(repo, 'fsck', '--strict', '--no-dangling')).toBe('');
  }
  expectNothingLeft(w);
});
