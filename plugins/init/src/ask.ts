import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { RepoyokeError } from '@repoyoke/core';
import { listFolder, printableLine } from '@repoyoke/core/helpers';

export async function askForSiblings(top: string): Promise<string[]> {
  const parent = dirname(top);
  const siblings = listFolder(parent)
    .map((name) => join(parent, name))
    .filter((path) => path !== top && existsSync(join(path, '.git', 'HEAD')));
  if (siblings.length === 0) return [];
  const list = siblings.map((path, at) => `  ${at + 1}  ${printableLine(basename(path))}`);
  process.stderr.write(`Git repositories beside this one:\n${list.join('\n')}\n`);
  return ask('Which belong to this project? Numbers, "all", or Enter for none: ', (answer) => {
    if (/^a(ll)?$/i.test(answer)) return siblings;
    const chosen = answer
      .split(/[\s,]+/)
      .filter(Boolean)
      .map((word) => siblings[Number(word) - 1] ?? siblings.find((path) => basename(path) === word));
    return chosen.every((path) => path !== undefined) ? chosen : undefined;
  });
}

export function askForPullRequests(): Promise<boolean> {
  return ask('Deliver tasks as pull requests, and merge nothing here? [y/N] ', (answer) =>
    /^(y|yes|n|no|)$/i.test(answer) ? /^y/i.test(answer) : undefined,
  );
}

/** Asks again for as long as `understand` gives undefined. */
async function ask<Answer>(question: string, understand: (answer: string) => Answer | undefined): Promise<Answer> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined)));
  try {
    for (;;) {
      const typed = await Promise.race([terminal.question(question), closed]);
      if (typed === undefined)
        throw new RepoyokeError('usage', 'Cancelled. Nothing was written.', { hints: ['repoyoke init <path>…'] });
      const answer = understand(typed.trim());
      if (answer !== undefined) return answer;
    }
  } finally {
    terminal.close();
  }
}
