import type { CommandDefinition, CommandInput, Project } from '@repoyoke/core';
import { GLOBAL_FLAGS } from '@repoyoke/core/helpers';
import { SHELLS } from './scripts.ts';

/** The candidates for the last of the words. */
export async function complete(commands: CommandDefinition[], input: CommandInput): Promise<string[]> {
  const current = input.rest.at(-1) ?? '';
  return (await candidates(commands, input, current)).filter((candidate) => candidate.startsWith(current));
}

async function candidates(commands: CommandDefinition[], input: CommandInput, current: string): Promise<string[]> {
  const [name, ...before] = input.rest.slice(0, -1);
  const command = commands.find((candidate) => candidate.name === name);
  if (!command) return name === undefined ? commands.map((candidate) => candidate.name) : [];
  const flags = [...(command.options ?? []), ...GLOBAL_FLAGS].map((option) => option.flags.split(/,? /));
  if (current.startsWith('-')) return flags.flat().filter((part) => part.startsWith('--'));

  const takesValue = (word = ''): boolean =>
    flags.some((parts) => parts.includes(word) && parts.at(-1)!.startsWith('<'));
  const given = before.filter((word, position) => !word.startsWith('-') && !takesValue(before[position - 1]));
  const declared = command.arguments ?? [];
  const place = declared[given.length] ?? (declared.at(-1)?.includes('...') ? declared.at(-1) : undefined);
  const wanted = takesValue(before.at(-1)) ? before.at(-1) : place;
  const kind = wanted?.replaceAll(/\W/g, '');
  return kind === 'shell' ? SHELLS : valuesOf(input.project, kind, given[0]);
}

async function valuesOf(project: Project, kind: string | undefined, task = ''): Promise<string[]> {
  if (kind === 'task') return (await project.list({ all: true })).map((report) => report.task);
  if (kind === 'provider') return project.plugins().flatMap(({ name, provider }) => (provider ? name : []));
  if (kind === 'repo' || kind === 'repos') return project.config.repos.map(({ name }) => name);
  if (kind !== 'finding') return [];
  // An agent chose these names, and bash inserts a candidate unquoted.
  return (await project.status(task)).findings.map(({ id }) => id).filter((id) => /^[\w:./@+-]+$/.test(id));
}
