import { RepoyokeError } from '@repoyoke/core';
import type { CommandDefinition, SourceRepo } from '@repoyoke/core';
import { plural, table } from '@repoyoke/core/helpers';

const MOST_SPARES = 100;

/** Adds `--spares N` to `prepare`. `stock` gives the number of spares that the repo has afterwards. */
export function withSparesOption(
  prepare: CommandDefinition,
  stock: (source: SourceRepo, count: number) => Promise<number>,
): CommandDefinition {
  const option = { flags: '--spares <count>', description: 'have this many spare worktrees ready in each repo' };
  return {
    ...prepare,
    options: [...(prepare.options ?? []), option],
    async run(input) {
      if (input.options.spares === undefined) return prepare.run(input);
      const count = parseCount(String(input.options.spares));
      // The task comes first, so that it does not use up one of the spares that were asked for.
      const task = input.args[0] === undefined ? undefined : await prepare.run(input);
      const sources = await input.project.sources();
      const spares = await Promise.all(
        sources.map(async (source) => ({ repo: source.name, count: await stock(source, count) })),
      );
      const text = table(spares.map((row) => [row.repo, `${plural(row.count, 'spare')} ready`])) + '\n';
      return { data: { ...task?.data, spares }, text: task ? `${String(task.text).trimEnd()}\n\n${text}` : text };
    },
  };
}

function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_SPARES) return Number(text);
  throw new RepoyokeError('usage', `--spares takes a number from 1 to ${MOST_SPARES}, not "${text}".`, {
    hints: ['repoyoke prepare --spares 4'],
  });
}
