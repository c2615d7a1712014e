import { expect, test } from 'vitest';
import { lostTests } from '../../plugins/guard-tests/src/lost-tests.ts';
import { fixture } from '../support/fixture.js';
import { AGENT, outcome, read } from './support.js';

const JS = "test('adds', () => {\n  expect(sum(1, 2)).toBe(3);\n});\n";
const OTHER = "test('other', () => {\n  assert.throws(parse);\n});\n";
const PYTHON = 'def test_adds():\n    assert total\n';
const RUST = 'fn sum() {}\n#[test]\nfn adds() {\n}\n';
const JAVA = 'class ATest {\n  @Test\n  void adds() {\n  }\n}\n';

const lossesOf = (...files) =>
  lostTests(files.map(([rawPath, before, after]) => ({ rawPath, before, after }))).flatMap(({ deleted, skipped }) => [
    ...deleted.map((name) => `deleted ${name}`),
    ...skipped.map((name) => `skipped ${name}`),
  ]);

test.each([
  ['deleted adds', 'a.test.js', JS + OTHER, OTHER],
  ['deleted adds', 'a.test.js', JS, OTHER],
  ['deleted adds', 'a.test.js', JS, JS.replaceAll(/^/gm, '// ')],
  ['deleted adds', 'src/lib.rs', RUST, RUST.replace('#[test]', '')],
  ['deleted ', 'test/run.sh', 'exit 1', ''],
  ['skipped adds', 'a.test.js', JS, JS.replace('test', 'test.skip')],
  ['skipped adds', 'a.test.js', JS, JS.replace("', ", "', { skip: true }, ")],
  ['skipped ', 'a.test.js', JS, JS + OTHER.replace('test', 'test.only')],
  ['skipped ', 'a.test.js', "require('node:test')('a')", "require('node:test').skip('a')"],
  ['skipped test_adds', 'test_a.py', PYTHON, `@pytest.mark.skipif(\n  True,\n)\n${PYTHON}`],
  ['skipped TestAdds', 'a_test.go', 'func TestAdds(t *T) {\n}', 'func TestAdds(t *T) {\n\tt.Skip()\n}'],
  ['skipped adds', 'src/lib.rs', RUST, RUST.replace('#[test]', '#[test]\n#[ignore]')],
  ['skipped adds', 'ATest.java', JAVA, JAVA.replace('@Test', '@Disabled("later")\n  @Test')],
  ['skipped adds', 'a_spec.rb', "it 'adds' do\nend", "xit 'adds' do\nend"],
])('%s in %s', (loss, ...file) => {
  expect(lossesOf(file)).toEqual([loss]);
});

test('moving, renaming, editing and adding tests loses none', () => {
  expect(lossesOf(['a.test.js', JS, ''], ['b.test.ts', '', JS])).toEqual([]);
  expect(lossesOf(['a.test.js', JS, JS.replace('adds', 'sums')])).toEqual([]);
  expect(lossesOf(['a.test.js', JS, JS.replace('3', '4') + OTHER.replace('test', 'test.skip')])).toEqual([]);
  expect(lossesOf(['tests/helpers.js', 'export {};', ''])).toEqual([]);
});

const FILES = { project: { 'a.test.js': JS, 'b.test.js': OTHER } };

test('the result lists lost tests at its top, and they block nothing', async () => {
  const ws = fixture({ products: [], files: FILES });
  const project = await ws.open({
    agent: "mv a.test.js a.js; sed -i.old 's/^test/test.skip/' b.test.js; echo > pytest.ini",
  });
  const { records } = await project.run('T', AGENT);
  const [top] = read(records.summary).split('files changed');
  expect(top).toMatch(/`a.test.js`: Deletes 1 test: "adds"\n- `b.test.js`: Skips 1 test: "other"\n- `pytest.ini`/);
});

test('a retry that deletes a test is a finding, and revert undoes only the retry', async () => {
  const ws = fixture({ products: [], files: FILES, config: { attempts: 3, validate: ['! grep -q broken a.test.js'] } });
  const project = await ws.open({
    agent: 'if [ -e b.test.js ]; then rm b.test.js; echo broken >> a.test.js; else rm a.test.js; fi',
  });

  const { findings } = await outcome(project.run('T', AGENT));
  expect(findings).toMatchObject([{ id: 'a.test.js', guard: 'guard-tests' }]);
  const idle = await ws.open({ agent: 'true' });
  expect((await outcome(idle.resume('T', { prompt: 'Go on' }))).findings).toEqual(findings);

  expect((await project.revert('T', ['a.test.js'])).findings).toEqual([]);
  expect(read(ws.worktree('T', 'project', 'a.test.js'))).toBe(`${JS}broken\n`);
});
