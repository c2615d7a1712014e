import { existsSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { pathToFileURL } from 'node:url';
import { userPath } from '../config/locate.ts';
import { checkResolvedRepos } from '../config/resolve.ts';
import type { CommandInput, CommandOutput } from '../contract/command.ts';
import { RepoyokeError } from '../errors.ts';
import { gitFolderOf } from '../git/git-folders.ts';
import { providersOnPath } from '../task/provider.ts';
import { isInside, listFolder, realPath } from '../support/files.ts';
import { printableLine } from '../support/text.ts';
import { configText, likelyValidations, repoNames } from './init-template.ts';
import type { Session } from './session.ts';
import { nextLine, paragraphs } from './style.ts';

export async function init(session: Session, { args, json }: CommandInput): Promise<CommandOutput> {
  const runtime = session.runtime();
  const top = runtime.config.project.source;
  if (runtime.config.file) {
    throw new RepoyokeError(
      'refused',
      `${runtime.config.file} is already this project's config, and init never overwrites one.`,
      {
        hints: ['Edit it, then check it with repoyoke doctor.'],
      },
    );
  }
  const given = (args[0] as string[]).map((path) => realPath(userPath(path, process.cwd(), runtime.env)));
  const canAsk = given.length === 0 && !json && process.stdin.isTTY && process.stderr.isTTY;
  const paths = [...new Set(canAsk ? await offerSiblings(top) : given)].filter((path) => path !== top);
  const stranger = paths.find((path) => !gitFolderOf(path));
  if (stranger) {
    throw new RepoyokeError('usage', `${stranger} is not the top of a git repository. Nothing was written.`, {
      hints: ['Give the folders of your other checkouts.'],
    });
  }

  const repos = repoNames(paths).map((name, at) => ({
    name,
    path: relative(top, paths[at]!),
    validate: likelyValidations(paths[at]!),
  }));
  await checkResolvedRepos(repos);
  const agents = await providersOnPath(runtime);
  const { schemaFile } = session.product;
  const schema = isInside(schemaFile, top) ? relative(top, schemaFile) : pathToFileURL(schemaFile).href;
  const file = join(top, 'repoyoke.config.yaml');
  writeFileSync(file, configText({ schema, agents, repos, validate: likelyValidations(top) }), { flag: 'wx' });

  const summary = [
    `Wrote ${file}`,
    `  repos: ${['project', ...repos.map(({ name }) => name)].join(', ')}`,
    `  agent: ${agents[0] ?? 'none found on PATH; install one, or set provider'}`,
  ];
  const next = agents.length > 0 ? 'repoyoke run T-1 --prompt <text>' : 'repoyoke doctor';
  return { data: { file, repos, provider: agents[0] ?? null }, text: paragraphs(summary.join('\n'), nextLine(next)) };
}

async function offerSiblings(top: string): Promise<string[]> {
  const parent = dirname(top);
  const siblings = listFolder(parent)
    .map((name) => join(parent, name))
    .filter((path) => path !== top && existsSync(join(path, '.git', 'HEAD')));
  if (siblings.length === 0) return [];
  const list = siblings.map((path, at) => `  ${at + 1}  ${printableLine(basename(path))}`);
  process.stderr.write(`Git repositories beside this one:\n${list.join('\n')}\n`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined)));
  try {
    for (;;) {
      const answer = await Promise.race([
        terminal.question('Which belong to this project? Numbers, "all", or Enter for none: '),
        closed,
      ]);
      if (answer === undefined)
        throw new RepoyokeError('usage', 'Cancelled. Nothing was written.', { hints: ['repoyoke init <path>…'] });
      if (/^\s*a(ll)?\s*$/i.test(answer)) return siblings;
      const chosen = answer
        .split(/[\s,]+/)
        .filter(Boolean)
        .map((word) => siblings[Number(word) - 1] ?? siblings.find((path) => basename(path) === word));
      if (chosen.every((path) => path !== undefined)) return chosen;
    }
  } finally {
    terminal.close();
  }
}
