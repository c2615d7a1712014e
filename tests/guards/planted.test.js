import { existsSync } from 'node:fs';
import { writeFiles } from 'repoyoke/testing';
import { expect, test } from 'vitest';
import { act, idsOf, pair, read } from './support.js';

const PLUGIN = 'export default { name: "local", apiVersion: 1, apply() {} };\n';
const HOOKS = 'pre-commit commit-msg post-commit post-checkout post-merge post-index-change reference-transaction';
const COMMANDS = [
  'status --changes',
  'diff T',
  'evidence T',
  'config',
  'doctor',
  'check T',
  'commit T',
  'sync T',
  'merge T',
];
const DISCARDS = ['prune', 'remove T', 'remove T --force', 'restore T', 'release T --reset-worktree'];

/** A workspace with a program and a module that each leave a trace. */
function withTraps() {
  const ws = pair({ files: { 'plugin.mjs': PLUGIN }, config: { plugins: { './plugin.mjs': {} } } });
  const trace = `${ws.root}/trace`;
  writeFiles(ws.root, {
    trap: `#!/bin/sh\necho "$0 $*" >> ${trace}\nexit 1\n`,
    'trap.js': `process.getBuiltinModule('fs').appendFileSync(${JSON.stringify(trace)}, 'module');\n`,
  });
  return { ws, trap: `${ws.root}/trap`, traced: () => (existsSync(trace) ? read(trace) : '') };
}

test('nothing that the agent planted runs in any command', async () => {
  const { ws, trap, traced } = withTraps();
  const plant = `G=$(git rev-parse --git-common-dir); mkdir -p $G/hooks $G/info .config; echo b > src/a.txt
    for hook in ${HOOKS}; do cp ${trap} $G/hooks/$hook; done
    for file in plugin.mjs repoyoke.config.js .repoyokerc.cjs .config/config.js; do cp ${trap}.js $file; done
    echo '* filter=x diff=x merge=x' | tee .gitattributes > $G/info/attributes
    for key in core.fsmonitor core.pager diff.external diff.x.textconv merge.x.driver gpg.program filter.x.clean filter.x.smudge
    do git config $key "${trap} $key"; done`;
  const { report } = await act(ws, `${plant}; cd ../app1; ${plant}`);
  expect(idsOf(report)).toEqual(['app1:config', 'app1:hooks', 'config', 'hooks']);

  for (const command of [...COMMANDS, ...DISCARDS]) {
    const cwd = COMMANDS.includes(command) ? ws.worktree('T', 'project') : ws.project;
    const { code, stderr } = await ws.cli(command.split(' '), { cwd });
    expect([command, traced()]).toEqual([command, '']);
    expect(code, stderr).not.toBe(1);
  }

  // The traps do work on plain git.
  ws.git('app1', 'status');
  expect(traced()).toContain('core.fsmonitor');
});

test("nothing planted in a submodule's config runs", async () => {
  const { ws, trap, traced } = withTraps();
  ws.git('app1', '-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', ws.project, 'lib');
  ws.git('app1', 'commit', '-qm', 'Add a submodule');
  const { project, report } = await act(
    ws,
    `cd ../app1; git -c protocol.file.allow=always submodule -q update --init; cd lib; echo b > src/a.txt
     echo '* filter=x' > .gitattributes; git config filter.x.clean ${trap}; git config core.fsmonitor ${trap}`,
  );
  expect(idsOf(report)).toEqual(['app1:lib/']);
  await project.diff('T');
  await project.revert('T', ['app1:lib/']);
  expect((await project.check('T')).findings).toEqual([]);
  expect(traced()).toBe('');
});

test('a missing object starts no fetch from a planted promisor remote', async () => {
  const { ws, trap, traced } = withTraps();
  const { project, report } = await act(
    ws,
    `cd ../app1; git config remote.o.url ${ws.project}; git config remote.o.promisor true
     git config remote.o.uploadpack ${trap}; git update-index --add --cacheinfo 100644 ${'1'.repeat(40)} missing`,
  );
  expect(idsOf(report)).toEqual(['app1:config']);
  await Promise.allSettled([project.diff('T'), project.status('T', { changes: true })]);
  await project.remove('T', { force: true });
  expect(traced()).toBe('');
});

test('with . in PATH, a git or sh that the agent left in its worktree does not run', async () => {
  const { ws, trap, traced } = withTraps();
  writeFiles(ws.project, { '.git/hooks/pre-commit': '#!/bin/sh\n' });
  const env = { PATH: `.::${ws.env.PATH}` };
  expect(await ws.run('T', `cp ${trap} git; cp ${trap} sh`, [], { env })).toMatchObject({ code: 0 });
  expect(traced()).toBe('');
});
