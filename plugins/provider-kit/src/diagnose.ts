import type { DiagnoseRequest, PluginContext } from '@repoyoke/core';
import { configFolder, userPath } from '@repoyoke/core/helpers';
import { probeBubblewrap } from './bubblewrap.ts';
import { planConfinement, shortfall } from './confinement.ts';
import type { AgentCli, CliOptions } from './contract.ts';
import { askVersion } from './version.ts';

const SANDBOXED = {
  'own-sandbox': 'Edits and commands are held in the task by its own sandbox.',
  'outer-sandbox': "Edits and commands are held in the task by repoyoke's sandbox, unless that is off.",
};

/** A row for a CLI that is installed. One that is missing matters only if the config chooses it. */
export async function diagnose<Options extends CliOptions>(
  cli: AgentCli<Options>,
  { config, add }: DiagnoseRequest,
  context: PluginContext<Options>,
): Promise<void> {
  const subject = cli.name;
  const command = context.options.command ?? cli.command;
  const program = await context.which(
    command.includes('/') ? userPath(command, configFolder(config), context.env) : command,
  );
  if (!program) {
    const chosen = config.provider === cli.name;
    if (chosen) add({ subject, status: 'problem', detail: `${command} was not found.`, hint: cli.install });
    return;
  }
  const { driver } = await cli.load();
  const sandboxAvailable = async (): Promise<boolean> =>
    process.platform === 'darwin' || !(await probeBubblewrap(context)).obstacle;
  const [version, plan] = await Promise.all([
    askVersion(program, context),
    planConfinement(driver, context, program, sandboxAvailable),
  ]);
  if (!version && cli.verified) {
    const status = config.provider === cli.name ? 'problem' : 'warning';
    return add({ subject, status, detail: `${program} does not answer --version.`, hint: cli.install });
  }
  const standing =
    cli.verified === version ? '' : ` (${cli.verified ? `verified with ${cli.verified}` : 'unverified'})`;
  const held = plan.confinement === 'edits-only' ? shortfall(cli.name, driver, plan) : SANDBOXED[plan.confinement];
  add({
    subject,
    status: plan.obstacle || !cli.verified ? 'warning' : 'ok',
    detail: `${version ?? 'Unknown version'}${standing}. ${held}`,
    hint: plan.obstacle?.remedy,
  });
}
