import { definePlugin, RepoyokeError } from '@repoyoke/core';
import type { Diagnosis } from '@repoyoke/core';
import { probeBubblewrap } from '@repoyoke/provider-kit';
import type { Bubblewrap } from '@repoyoke/provider-kit';

export interface SandboxOptions {
  writable?: string[];
  required?: boolean;
}

const GRANT =
  "Edits and commands in the task's worktrees, a private /tmp, the tool caches and its own state (bubblewrap).";
const LIMIT =
  "The sandbox confines writes only: the user's files can be read, and the network and local sockets reached.";

const SUBJECTS = {
  agent: 'The agent runs',
  validation: 'Validations run',
  hook: 'Commit hooks run',
  setup: "Set-up runs on the agent's code",
};

/** After every provider, whenever it was loaded. */

const LAST = { name: 'sandbox', stage: 100 };

function diagnosis({ program, obstacle }: Bubblewrap, required = false): Diagnosis {
  if (!obstacle) return { subject: 'sandbox', status: 'ok', detail: `bubblewrap works (${program}).` };
  const effect = required
    ? 'No agent, validation or commit hook will run'
    : 'Validations, commit hooks and `command` agents are not confined';
  const detail = `${effect}, because ${obstacle.cause}.`;
  return { subject: 'sandbox', status: required ? 'problem' : 'warning', detail, hint: obstacle.remedy };
}

export default definePlugin<SandboxOptions>({
  name: 'sandbox',
  apiVersion: 1,
  optionsSchema: {
    type: 'object',
    additionalProperties: false,
    properties: {
      writable: {
        description: "More folders or files that may be written. Relative paths start at the config file's folder.",
        type: 'array',
        items: { type: 'string', minLength: 1 },
      },
      required: {
        description: 'Refuses to run an agent, a validation or a commit hook where bubblewrap does not work.',
        type: 'boolean',
      },
    },
  },
  apply(hooks, context) {
    const { required, writable = [] } = context.options;

    async function findBubblewrap(): Promise<Bubblewrap> {
      const found = await probeBubblewrap(context);
      if (!found.obstacle || !required) return found;
      const { cause, remedy } = found.obstacle;
      throw new RepoyokeError('refused', `The sandbox is required, but ${cause}.`, {
        reason: 'no-sandbox',
        hints: [remedy],
      });
    }

    if (required)
      hooks.buildProviderArgs.tapPromise({ ...LAST, stage: -200 }, (launch) => findBubblewrap().then(() => launch));

    hooks.buildProviderArgs.tapPromise(LAST, async (launch) => {
      if (launch.confined || (await findBubblewrap()).obstacle) return launch;
      const more = writable.length > 0 ? [`Writes to ${writable.join(', ')}.`] : [];
      return { ...launch, grants: [GRANT, ...more, ...launch.grants], limits: [LIMIT, ...launch.limits] };
    });

    hooks.confineCommand.tapPromise('sandbox', async (command, request) => {
      if (request.baseCode) return command;
      const { program, obstacle } = await findBubblewrap();
      if (request.purpose === 'probe') return { ...command, confined: !obstacle };
      if (obstacle) {
        request.task.warn(
          `${SUBJECTS[request.purpose]} without a sandbox, because ${obstacle.cause}. ${obstacle.remedy}`,
        );
        return command;
      }
      const { wrap } = await import('./wrap.ts');
      return wrap(program, command, request, context);
    });

    hooks.diagnose.tapPromise('sandbox', async ({ add }) => add(diagnosis(await probeBubblewrap(context), required)));
  },
});
