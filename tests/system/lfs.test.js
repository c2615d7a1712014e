import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { expectNothingLeft, read } from '../support/state.js';

test('LFS files reach the agent as content and land as pointers, in a new and in a later task', async () => {
  const w = fixture();
  w.git('app1', 'lfs', 'install', '--skip-repo');
  w.commit('app1', { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n', 'art.bin': 'first\n' });

  for (const id of ['T-1', 'T-2']) {
    const result = await w.run(id, 'cd ../app1; grep -q first art.bin; echo "$REPOYOKE_TASK" >> art.bin');
    expect(result).toMatchObject({ code: 0, findings: [] });
  }

  expect(w.git('app1', 'cat-file', 'blob', 'main:art.bin')).toMatch(/^version .*git-lfs/);
  expect(read(w.repo('app1', 'art.bin'))).toBe('first\nT-1\nT-2\n');
  expectNothingLeft(w);
});
