import type { CommandDefinition } from '../../contract/command.ts';
import type { PruneReport } from '../../contract/project.ts';
import { printableLine } from '../../support/text.ts';
import { outcome, taskOf } from '../session.ts';
import { paragraphs } from '../style.ts';

export const cleanUpCommands: CommandDefinition[] = [
  {
    name: 'remove',
    arguments: ['<task>'],
    summary: "Remove a task's worktrees and delivered branches, unless it holds work",
    options: [{ flags: '--force', description: 'discard its work, after saving it for restore' }],
    example: 'repoyoke remove T-1',
    run: (input) => outcome(input.project.remove(taskOf(input), { force: input.options.force === true })),
  },
  {
    name: 'release',
    arguments: ['<task>'],
    summary: "Stop a task's agent and give the task up",
    options: [{ flags: '--reset-worktree', description: 'discard its worktrees now, not at the next run' }],
    example: 'repoyoke release T-1',
    run: (input) =>
      outcome(input.project.release(taskOf(input), { resetWorktree: input.options.resetWorktree === true })),
  },
  {
    name: 'restore',
    arguments: ['<task>'],
    summary: 'Bring back a task that was released or discarded',
    options: [{ flags: '--from <name>', description: 'an earlier discard than the latest' }],
    example: 'repoyoke restore T-1',
    run: (input) => outcome(input.project.restore(taskOf(input), { from: input.options.from as string | undefined })),
  },
  {
    name: 'prune',
    summary: 'Delete merged exec/* branches that no task uses, and old rescues',
    options: [
      { flags: '--dry-run', description: 'only show what would go' },
      { flags: '--lost', description: 'also have git forget worktrees whose folder and task are gone' },
    ],
    example: 'repoyoke prune --dry-run',
    async run({ project, options }) {
      const request = { dryRun: options.dryRun === true, lost: options.lost === true };
      const report = await project.prune(request);
      return { data: report, text: await renderPrune(report, request) };
    },
  },
];

async function renderPrune(report: PruneReport, { dryRun, lost }: { dryRun: boolean; lost: boolean }): Promise<string> {
  const { table } = await import('../../support/table.ts');
  const deleted = dryRun ? 'would delete' : 'deleted';
  const rows = [
    ...report.deleted.map(({ repo, branch }) => [deleted, `${repo}:${branch}`, 'merged']),
    ...report.expired.map((folder) => [deleted, folder, 'an expired rescue']),
    ...report.unmerged.map(({ repo, branch }) => ['kept', `${repo}:${branch}`, 'not merged']),
    ...report.lost_worktrees.map(({ path }) =>
      lost
        ? [deleted, path, "git's record of a lost worktree"]
        : ['kept', path, 'gone, but git lists it: prune --lost'],
    ),
    ...report.stray_folders.map((folder) => ['kept', folder, 'belongs to no task']),
  ];
  return paragraphs(
    rows.length > 0 ? table(rows.map((row) => row.map(printableLine))) : 'No branch or rescue to prune.',
  );
}
