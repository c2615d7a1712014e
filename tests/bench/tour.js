import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

const PROMPT = ['--prompt', 'Change each repo'];
const BLOCKED = 3;

function writeProtectedFiles(workspace) {
  for (const name of ['.npmrc', '.yarnrc']) writeFileSync(workspace.worktree('A', 'app1', name), '# changed\n');
}

function writeBatchFile({ root }) {
  const tasks = [
    { id: 'B1', prompt: 'Change each repo' },
    { id: 'B2', prompt: 'Change each repo', needs: ['B1'] },
  ];
  writeFileSync(join(root, 'batch.json'), JSON.stringify(tasks));
}

/** Every command, in an order in which each has work to do. `before` is not timed. */
export const COMMAND_TOUR = [
  { label: '`prepare`, first', args: ['prepare', 'A'] },
  { args: ['agent', 'A', ...PROMPT] },
  { label: '`status`', args: ['status'] },
  { label: '`status <task>`', args: ['status', 'A'] },
  { label: '`status --changes`', args: ['status', '--changes'] },
  { args: ['diff', 'A'] },
  { args: ['logs', 'A'] },
  { args: ['path', 'A'] },
  { args: ['open', 'A'] },
  { args: ['foreach', 'A', '--', 'true'] },
  { args: ['check', 'A'], before: writeProtectedFiles, status: BLOCKED },
  { args: ['accept', 'A', 'app1:.npmrc'] },
  { args: ['revert', 'A', 'app1:.yarnrc'] },
  { args: ['commit', 'A'] },
  { args: ['sync', 'A'], before: (workspace) => workspace.moveBranches() },
  { args: ['merge', 'A'] },
  { args: ['evidence', 'A'] },
  { label: '`evidence --html`', args: ['evidence', 'A', '--html'] },
  { args: ['remove', 'A'] },
  { label: '`run`', args: ['run', 'R', ...PROMPT] },
  { args: ['undo', 'R'] },
  { args: ['wait', 'R'] },
  { label: '`batch` of two', args: ['batch', '../batch.json'], before: writeBatchFile },
  { label: '`prepare`, later', args: ['prepare', 'C', '--repos', 'app1'] },
  { args: ['add', 'C', 'app2'] },
  { args: ['release', 'C'] },
  {
    label: '`remove --force`',
    args: ['remove', 'C', '--force'],
    before: (workspace) => writeFileSync(workspace.worktree('C', 'app1', 'work.txt'), ''),
  },
  { args: ['restore', 'C'] },
  { args: ['resume', 'C', ...PROMPT] },
  { args: ['prune'] },
  { args: ['doctor'] },
  { args: ['config'] },
  { args: ['plugins'] },
].map((step) => ({ label: `\`${step.args[0]}\``, ...step }));

/** The same work in this process, on a project that is already open. */
export const LIBRARY_TOUR = {
  prepare: (project) => project.prepare('L'),
  agent: (project) => project.agent('L', { prompt: 'Change each repo' }),
  list: (project) => project.list(),
  status: (project) => project.status('L', { changes: true }),
  diff: (project) => project.diff('L'),
  check: (project) => project.check('L'),
  commit: (project) => project.commit('L'),
  merge: (project) => project.merge('L'),
  remove: (project) => project.remove('L'),
  run: (project) => project.run('M', { prompt: 'Change each repo' }),
};
