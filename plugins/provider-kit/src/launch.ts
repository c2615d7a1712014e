import { RepoyokeError } from '@repoyoke/core';
import type { AgentEvent, Launch, LaunchRequest, PluginContext, Task } from '@repoyoke/core';
import { showCommand } from '@repoyoke/core/helpers';
import { withNeeds } from './access.ts';
import { planConfinement, shortfall } from './confinement.ts';
import type { Plan } from './confinement.ts';
import type { AgentCli, CliOptions, Driver } from './contract.ts';
import { withCheckedEnding } from './ending.ts';
import { newUsageOnly } from './usage.ts';
import { askVersion } from './version.ts';

/** In an allow rule these would make a pattern of a command, or end the rule. */
const RULE_SYNTAX = /[*?()\n]/;

function validateCommands(task: Task): string[] {
  const lines = new Set(task.repos.flatMap((repo) => repo.validate.map(showCommand)));
  const unfit = [...lines].filter((line) => RULE_SYNTAX.test(line));
  for (const line of unfit) task.warn(`The agent may not run "${line}": no allow rule can name it exactly.`);
  return [...lines].filter((line) => !unfit.includes(line));
}

function withoutSandbox<Options extends CliOptions>(
  launch: Launch,
  { name }: AgentCli<Options>,
  driver: Driver<Options>,
  plan: Plan,
  task: Task,
  commands: string[],
): Launch {
  const limit = shortfall(name, driver, plan);
  const { remedy } = plan.obstacle!;
  if (driver.withoutSandbox === 'refused' && !plan.lifted) {
    throw new RepoyokeError('refused', limit, { reason: 'no-sandbox', hints: [remedy] });
  }
  task.warn(`${limit} ${remedy}`);
  const limits = [...launch.limits, limit];
  if (plan.lifted || driver.withoutSandbox) return { ...launch, limits };
  const grants = [...launch.grants, "Edits in the task's worktrees, held there by the CLI's own path checks."];
  if (commands.length === 0) return { ...launch, grants, limits, confined: true };
  const list = commands.map((line) => `\`${line}\``).join(', ');
  return {
    ...launch,
    prompt: launch.prompt && `${launch.prompt}\n\nThe only commands that you may run are, exactly: ${list}.\n`,
    grants: [...grants, `These commands: ${commands.join('; ')}`],
    limits: [...limits, 'The allowed commands run code that the agent wrote, and nothing confines them.'],
  };
}

function withNextStep(event: AgentEvent, login: string): AgentEvent {
  return event.type === 'failure' && event.kind === 'login' ? { hint: login, ...event } : event;
}

/** The task's folder is the same in every path, and would fill most of a line. */
function shorten(event: AgentEvent, { folder }: Task): AgentEvent {
  return event.type === 'progress' ? { ...event, text: event.text.replaceAll(`${folder}/`, '') } : event;
}

/** Chooses the confinement, lets the driver spell it, and adds what every CLI needs around that. */
export async function buildLaunch<Options extends CliOptions>(
  cli: AgentCli<Options>,
  given: Launch,
  request: LaunchRequest,
  context: PluginContext<Options>,
): Promise<Launch> {
  const { task } = request;
  if (!given.env.PATH && !(await context.which(given.command))) {
    throw new RepoyokeError('agent', `The agent (${cli.name}) could not be started: ${given.command} was not found.`, {
      reason: 'missing',
      hints: [cli.install, `repoyoke resume ${task.id}`],
    });
  }
  const { driver } = await cli.load();
  const plan = await planConfinement(driver, context, given.command, request.sandboxAvailable);
  const { confinement, lifted } = plan;
  const allowedCommands = confinement === 'edits-only' && context.options.allow_validate ? validateCommands(task) : [];
  const planned =
    confinement === 'edits-only'
      ? withoutSandbox(given, cli, driver, plan, task, allowedCommands)
      : { ...given, confined: confinement === 'own-sandbox' };

  const scratch = task.makeTempFolder();
  const env = { ...task.env, ...given.env };
  const rules = await request.sandboxRules();
  const run = { ...request, context, env, confinement, rules, lifted, allowedCommands, scratch };
  const completed = withNeeds(await driver.complete(planned, run), { readable: [scratch] });
  const launch = withCheckedEnding(completed, !!driver.saysFinished && !request.interactive);
  const asked = driver.reportsVersion && !request.interactive ? undefined : askVersion(given.command, context);
  const countNew = newUsageOnly(driver.sessionTotals ?? [], request);
  const explain = (events: AgentEvent[] = []): AgentEvent[] =>
    events.map((event) => shorten(withNextStep(countNew(event), cli.login), task));
  return {
    ...launch,
    readLine: launch.readLine && ((line, stream) => explain(launch.readLine?.(line, stream))),
    async finish(exitCode) {
      const version = await asked;
      return [...explain(await launch.finish?.(exitCode)), ...(version ? [{ type: 'version', version } as const] : [])];
    },
  };
}
