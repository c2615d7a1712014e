import type { CommandDefinition, CommandOutput } from '../../contract/command.ts';
import type { Diagnosis } from '../../contract/hooks.ts';
import { RepoyokeError } from '../../errors.ts';
import { secretsIn } from '../../support/known-secrets.ts';
import { mapStrings, redact } from '../../support/redact.ts';
import { printableLine } from '../../support/text.ts';
import { operation } from '../session.ts';
import { nextLine, out, paragraphs } from '../style.ts';

/** The commands about the project rather than a task. */
export function setUpCommands(): CommandDefinition[] {
  return [
    {
      name: 'config',
      summary: 'Print the config with its defaults filled in',
      example: 'repoyoke config --json',
      async run({ project }) {
        const secrets = secretsIn(project.config.plugins);
        const config = {
          ...project.config,
          plugins: mapStrings(project.config.plugins, (text) => redact(text, secrets)),
        };
        return { data: { config }, text: `${JSON.stringify(config, null, 2)}\n` };
      },
    },
    {
      name: 'plugins',
      summary: 'List the plugins, where each came from and what it taps',
      example: 'repoyoke plugins --plugin ./tools/my-guard.mjs',
      async run({ project }) {
        const { table } = await import('../../support/table.ts');
        const plugins = project.plugins();
        const rows = plugins.map(({ name, enabled, source, taps }) => [
          printableLine(name),
          enabled ? out.green('on') : out.dim('off'),
          printableLine(source),
          taps.join(', '),
        ]);
        return {
          data: { plugins },
          text: paragraphs(table([['PLUGIN', 'STATE', 'FROM', 'TAPS'].map(out.dim), ...rows])),
        };
      },
    },
    {
      ...operation('doctor'),
      example: 'repoyoke doctor',
      run: async ({ project }) => doctorOutput(await project.doctor()),
    },
  ];
}

async function doctorOutput(checks: Diagnosis[]): Promise<CommandOutput> {
  const { table } = await import('../../support/table.ts');
  const marks = { ok: out.green('✓'), warning: out.yellow('!'), problem: out.red('✗') };
  const rows = checks.flatMap(({ status, subject, detail, hint }) => [
    [`${marks[status]} ${printableLine(subject)}`, printableLine(detail)],
    ...(hint ? [['', out.dim(printableLine(hint))]] : []),
  ]);
  const hasDefault = checks.some(({ subject, status }) => subject === 'default provider' && status === 'ok');
  const problems = checks.filter(({ status }) => status === 'problem');
  const output = {
    data: { checks },
    text: paragraphs(
      table(rows),
      problems.length === 0 && nextLine(`repoyoke run <task> ${hasDefault ? '' : '--provider <name> '}--prompt <text>`),
    ),
  };
  if (problems.length === 0) return output;
  throw new RepoyokeError('config', `Not ready: ${problems.map(({ subject }) => subject).join(', ')}.`, {
    hints: [problems[0]!.hint ?? 'Mend what is marked above.'],
    output,
  });
}
