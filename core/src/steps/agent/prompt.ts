import { repoVariable } from '../../process/environment.ts';
import type { OpenTask } from '../../task/open-task.ts';
import { TARGETS } from '../../task/targets.ts';

const CARRY_ON = 'Go on with the task from where it stands, and finish it.';

/**
 * The user's words, then what the agent must know. `trouble` is what stopped the task, for the agent to mend. Without
 * a session to continue, the agent is told the task again.
 */
export async function composePrompt(
  task: OpenTask,
  { hasSession, trouble }: { hasSession: boolean; trouble?: string },
): Promise<string> {
  const { first, pending } = task.prompts.read() ?? {};
  const request = pending ?? CARRY_ON;
  const sections = [setupSection(task), revertedSection(task), repositorySection(task), targetSection(task)].filter(
    (text) => text !== undefined,
  );
  const parts = [
    ...(first && !request.startsWith(first) && !hasSession
      ? [first, '## Now\n\nThat was the task, and work on it has begun: see the files. This is what to do next.']
      : []),
    request,
    trouble && `## What stopped the task\n\n${trouble}`,
    ...(await task.hooks.composePrompt.promise(sections, { task: task.view })),
  ];
  const present = parts.filter(Boolean);
  return present.length === 1 ? request : `${present.map((part) => part!.trimEnd()).join('\n\n')}\n`;
}

function repositorySection(task: OpenTask): string | undefined {
  if (task.record.flat) return undefined;
  const places = [task.project, ...task.products].map(
    ({ name, path, isProject }) =>
      `- ${name}: ${path} ($${repoVariable(name)}${isProject ? ', your working directory' : ''})`,
  );
  return [
    '## Repositories',
    `This task spans these git repositories. You may write in each of them, and nowhere else.\n\n${places.join('\n')}`,
    "A file in a product repository is written `<repo>:<path>`. The project's own files have no prefix.",
    'Do not commit, switch branches or change git settings: your changes are checked and committed after you finish.',
  ].join('\n\n');
}

function setupSection({ record }: OpenTask): string | undefined {
  const failed = record.setup.filter(({ passed }) => !passed);
  if (failed.length === 0) return undefined;
  return `## Set-up failed\n\n${failed.map(({ repo, command, output }) => `In ${repo}, \`${command}\` ended with:\n${output}`).join('\n\n')}`;
}

/** Without this section the agent would find its change missing, and make it again. */
function revertedSection({ record }: OpenTask): string | undefined {
  const reverted = record.decisions.filter(({ action }) => action === 'revert');
  if (reverted.length === 0) return undefined;
  const lines = new Set(reverted.map(({ finding, reason }) => `- ${finding}${reason ? `: ${reason}` : ''}`));
  return `## Undone\n\nA person undid these changes. Do not make them again.\n\n${[...lines].join('\n')}`;
}

function targetSection({ record }: OpenTask): string | undefined {
  if (record.targets.length === 0) return undefined;
  const untouched = new Set(record.objections.filter(({ guard }) => guard === TARGETS).map(({ id }) => id));
  const lines = record.targets.map(({ path }) => `- ${path}${untouched.has(path) ? ' (still untouched)' : ''}`);
  return `## Targets\n\nThe task is done only when each of these has changed.\n\n${lines.join('\n')}`;
}

/** The message of a setback that an agent can do something about. */
export function troubleFor(error: { reason?: string; message: string } | null): string | undefined {
  return error && ['validation', 'hook', 'unresolved'].includes(error.reason ?? '') ? error.message : undefined;
}
