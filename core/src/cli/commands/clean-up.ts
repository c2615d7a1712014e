import type { CommandDefinition, CommandInput, CommandOutput } from '../../contract/command.ts';
import type { PruneReport } from '../../contract/project.ts';
import { asRepoyokeError, isRepoyokeError, RepoyokeError } from '../../errors.ts';
import { plural, printableLine } from '../../support/text.ts';
import { FLAGS, readRequest } from '../request-flags.ts';
import { operation, outcome, taskOf } from '../session.ts';
import { paragraphs } from '../style.ts';

export const cleanUpCommands: CommandDefinition[] = [
  {
    ...operation('remove'),
    arguments: ['<task...>'],
    options: [{ flags: '--force', description: 'discard its work, after saving it for restore' }],
    example: 'repoyoke remove T-1',
    run: removeEach,
  },
  {
    ...operation('undo'),
    arguments: ['<task>'],
    options: [FLAGS.message, FLAGS.noMerge],
    example: 'repoyoke undo T-1',
    run: async (input) => outcome(input.project.undo(taskOf(input), await readRequest(input))),
  },
  {
    ...operation('release'),
    arguments: ['<task>'],
    options: [{ flags: '--reset-worktree', description: 'discard its worktrees now, not at the next run' }],
    example: 'repoyoke release T-1',
    run: (input) =>
      outcome(input.project.release(taskOf(input), { resetWorktree: input.options.resetWorktree === true })),
  },
  {
    ...operation('restore'),
    arguments: ['<task>'],
    options: [{ flags: '--from <name>', description: 'an earlier discard than the latest' }],
    example: 'repoyoke restore T-1',
    run: (input) => outcome(input.project.restore(taskOf(input), { from: input.options.from as string | undefined })),
  },
  {
    ...operation('prune'),
    options: [
      { flags: '--dry-run', description: 'only show what would go' },
      { flags: '--lost', description: 'also have git forget worktrees whose folder and task are gone' },
      { flags: '--rescued', description: 'also drop recently rescued files; a discard keeps its 14 days' },
      { flags: '--spares', description: 'also drop spare worktrees and kept dependencies' },
    ],
    example: 'repoyoke prune --dry-run',
    async run({ project, options }) {
      const request = {
        dryRun: options.dryRun === true,
        lost: options.lost === true,
        spares: options.spares === true,
        rescued: options.rescued === true,
      };
      const report = await project.prune(request);
      return { data: report, text: await renderPrune(report, request) };
    },
  },
];

/** A task that cannot go does not keep the others, but a mistyped id stops all. */
async function removeEach({ project, args, options }: CommandInput): Promise<CommandOutput> {
  const ids = [...new Set(args[0] as string[])];
  const remove = (id: string): Promise<CommandOutput> => outcome(project.remove(id, { force: options.force === true }));
  if (ids.length === 1) return remove(ids[0]!);
  for (const id of ids) await project.status(id);
  const outcomes: (CommandOutput | RepoyokeError)[] = [];
  for (const id of ids) outcomes.push(await remove(id).catch(asRepoyokeError));
  const tasks = outcomes.flatMap((ended) => (isRepoyokeError(ended) ? (ended.report ?? []) : ended.data));
  const output = {
    data: { tasks },
    text: outcomes.map((ended) => (isRepoyokeError(ended) ? '' : ended.text)).join(''),
  };
  const errors = outcomes.filter(isRepoyokeError);
  if (errors.length === 0) return output;
  const hints = errors.flatMap((error) => error.hints);
  throw new RepoyokeError(errors[0]!.kind, errors.map(({ message }) => message).join('\n'), { hints, output });
}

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
  const dropped = Object.entries(report).flatMap(([key, count]) => {
    const noun = /^dropped_(.+)s$/.exec(key)?.[1];
    return noun ? `${dryRun ? 'Would drop' : 'Dropped'} ${plural(count, noun)}.` : [];
  });
  return paragraphs(
    rows.length > 0 ? table(rows.map((row) => row.map(printableLine))) : 'No branch or rescue to prune.',
    dropped.join('\n'),
  );
}
