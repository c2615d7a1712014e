import { definePlugin, RepoyokeError } from '@repoyoke/core';
import type { Diagnosis } from '@repoyoke/core';
import { listFolder } from '@repoyoke/core/helpers';
import type { Obstacle } from '@repoyoke/provider-kit';
import { findBackEnd } from './back-end.ts';
import type { BackEnd } from './back-end.ts';
import { OPTIONS_SCHEMA } from './options.ts';
import type { SandboxOptions } from './options.ts';

export type { SandboxOptions };

const GRANT =
  "Edits and commands in the task's worktrees, with the toolchains, this project's caches and its own state";
const OPT_OUT = 'Or let tasks read, write and reach all that you can: plugins: { sandbox: { required: false } }';

const SUBJECTS = {
  agent: 'The agent runs',
  validation: 'Validations run',
  hook: 'Commit hooks run',
  setup: 'Set-up runs',
};

/** After every provider, whenever it was loaded. */
const LAST = { name: 'sandbox', stage: 100 };

function diagnosis(found: BackEnd | { obstacle: Obstacle }, required: boolean): Diagnosis {
  if (!found.obstacle) return { subject: 'sandbox', status: 'ok', detail: `${found.name} works.` };
  const { obstacle } = found;
  const effect = required
    ? 'No task will run'
    : 'Set-up, validations, commit hooks and `command` agents are not confined';
  const detail = `${effect}, because ${obstacle.cause}.`;
  const hint = required ? `${obstacle.remedy} ${OPT_OUT}` : obstacle.remedy;
  return { subject: 'sandbox', status: required ? 'problem' : 'warning', detail, hint };
}

/** The user's own grants, for the record. */
function describe({ readable = [], writable = [], env = [], hosts = [], ports = [] }: SandboxOptions): string[] {
  const kinds = { Reads: readable, 'Writes to': writable, Sees: env, Reaches: hosts, 'Reaches local port': ports };
  return Object.entries(kinds).flatMap(([verb, granted]) =>
    granted.length > 0 ? [`${verb} ${granted.join(', ')}.`] : [],
  );
}

export default definePlugin<SandboxOptions>({
  name: 'sandbox',
  apiVersion: 1,
  optionsSchema: OPTIONS_SCHEMA,
  apply(hooks, context) {
    const { required = context.env.REPOYOKE_SANDBOX !== 'optional' } = context.options;

    async function requireSandbox(): ReturnType<typeof findBackEnd> {
      const found = await findBackEnd(context);
      if (!found.obstacle || !required) return found;
      const { cause, remedy } = found.obstacle;
      throw new RepoyokeError('refused', `A task's code runs only in a sandbox, but ${cause}.`, {
        reason: 'no-sandbox',
        hints: [remedy, OPT_OUT],
      });
    }

    hooks.beforeStart.tapPromise('sandbox', async () => void (required && (await requireSandbox())));

    hooks.buildProviderArgs.tapPromise(LAST, async (launch) => {
      // On macOS a CLI's own sandbox takes the place of ours.
      const found = await (launch.confined && process.platform === 'darwin' ? findBackEnd(context) : requireSandbox());
      if (launch.confined)
        return { ...launch, env: { ...(await import('./rules.ts')).ownSandboxVariables(context), ...launch.env } };
      if (found.obstacle) return launch;
      const grants = [`${GRANT} (${found.name}).`, ...describe(context.options), ...launch.grants];
      return { ...launch, grants, limits: [...found.limits, ...launch.limits] };
    });

    hooks.confineCommand.tapPromise('sandbox', async (command, request) => {
      if (request.purpose === 'probe') {
        const found = await findBackEnd(context);
        const answer = { ...command, confined: !found.obstacle, isolated: !found.obstacle && found.hasNamespaces };
        return (await import('./rules.ts')).withRules(answer, request, context);
      }
      const found = await requireSandbox();
      if (!found.obstacle) return (await import('./plan.ts')).confine(command, request, context, found.wrap);
      const { cause, remedy } = found.obstacle;
      if (!request.baseCode)
        request.task.warn(`${SUBJECTS[request.purpose]} without a sandbox, because ${cause}. ${remedy}`);
      return command;
    });

    hooks.prune.tap('sandbox', ({ spares, dryRun, dropped }) => {
      if (!spares) return;
      dropped('cache', listFolder(context.dataFolder).length);
      if (!dryRun) context.trash(context.dataFolder);
    });

    hooks.diagnose.tapPromise('sandbox', async ({ add }) => add(diagnosis(await findBackEnd(context), required)));
  },
});
