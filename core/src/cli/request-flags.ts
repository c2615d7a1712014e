import { cleanText, PROMPT_LIMIT_MB, readUserFile, refuseLargerThan } from '../config/data-file.ts';
import { userPath } from '../config/locate.ts';
import type { CommandInput, CommandOption } from '../contract/command.ts';
import type { RunOptions } from '../contract/project.ts';
import { RepoyokeError } from '../errors.ts';

export const FLAGS = {
  prompt: { flags: '--prompt <text>', description: 'what the agent should do' },
  promptFile: { flags: '--prompt-file <file>', description: 'the prompt from a file; - is stdin' },
  provider: { flags: '--provider <name>', description: 'the agent to start' },
  model: { flags: '--model <name>', description: 'the model, as the provider spells it' },
  target: { flags: '--target <path>', description: 'a <repo>:<path> that the task must change', repeats: true },
  allow: { flags: '--allow <pattern>', description: 'protected files that this task may change', repeats: true },
  allowDependencies: { flags: '--allow-dependencies', description: 'let dependencies from a registry change' },
  timeout: {
    flags: '--timeout <time>',
    description: 'stop the agent, a validation or a hook after this long, such as 90s or 30m',
  },
  repos: { flags: '--repos <names>', description: 'only these products, with commas between them', repeats: true },
  message: { flags: '-m, --message <text>', description: "the commit message; default: the prompt's first line" },
  attempts: {
    flags: '--attempts <n>',
    description: 'how many agent runs may be spent on failed validations, hooks and conflicts',
  },
  repoMessage: { flags: '--repo-message <repo=text>', description: "one repo's whole commit message", repeats: true },
  branch: { flags: '--branch <repo=name>', description: "the task's branch in one repo", repeats: true },
  onto: { flags: '--onto <repo=branch>', description: "one repo's integration branch, for this task", repeats: true },
  from: {
    flags: '--from <repo=ref>',
    description: "go on from there; its commits become the task's changes",
    repeats: true,
  },
  reference: { flags: '--reference <text>', description: "what the commits' Refs trailer names; default: the id" },
  noMerge: { flags: '--no-merge', description: 'stop after the commit' },
  reset: { flags: '--reset-worktree', description: 'discard what the task holds first; restore brings it back' },
} satisfies Record<string, CommandOption>;

export const AGENT_FLAGS: CommandOption[] = [
  FLAGS.prompt,
  FLAGS.promptFile,
  FLAGS.provider,
  FLAGS.model,
  FLAGS.target,
  FLAGS.allow,
  FLAGS.allowDependencies,
  FLAGS.timeout,
];

export const START_FLAGS: CommandOption[] = [FLAGS.repos, FLAGS.branch, FLAGS.onto, FLAGS.from, FLAGS.reference];

/** The library's options for whichever of `FLAGS` were given. */
export async function readRequest(input: CommandInput): Promise<RunOptions> {
  const { options } = input;
  const text = options as Record<string, string | undefined>;
  return {
    prompt: await readPrompt(text.prompt, text.promptFile),
    provider: text.provider,
    model: text.model,
    targets: options.target as string[] | undefined,
    allow: options.allow as string[] | undefined,
    allowDependencies: options.allowDependencies as true | undefined,
    timeoutMs: await readDuration('--timeout', text.timeout),
    repos: (options.repos as string[] | undefined)
      ?.flatMap((names) => names.split(','))
      .map((name) => name.trim())
      .filter(Boolean),
    message: text.message,
    repoMessages: byRepo(input, '--repo-message', options.repoMessage),
    branch: byRepo(input, '--branch', options.branch),
    onto: byRepo(input, '--onto', options.onto),
    from: byRepo(input, '--from', options.from),
    reference: text.reference,
    attempts: text.attempts === undefined ? undefined : Number(text.attempts),
    merge: options.merge === false ? false : undefined,
    resetWorktree: options.resetWorktree as true | undefined,
  };
}

/** A project without products needs no `<repo>=`. */
function byRepo({ project }: CommandInput, flag: string, given: unknown): Record<string, string> | undefined {
  if (!Array.isArray(given)) return undefined;
  const { repos, project: own } = project.config;
  const pairs = given.map((word: string) => {
    const [, repo = repos.length === 0 ? own.name : undefined, value] = /^(?:([\w-]+)=)?(.*)$/s.exec(word)!;
    if (repo) return [repo, value];
    throw new RepoyokeError('usage', `${flag} ${word} names no repo.`, {
      hints: [`Write ${flag} <repo>=${word}. The repos are ${[own, ...repos].map(({ name }) => name).join(', ')}.`],
    });
  });
  return Object.fromEntries(pairs);
}

export async function readDuration(flag: string, text: string | undefined): Promise<number | undefined> {
  if (text === undefined) return undefined;
  const { default: parse } = await import('parse-duration');
  // A bare number could mean seconds or minutes.
  const ms = /^(\d+(\.\d+)? ?[a-z]+ ?)+$/i.test(text) ? parse(text) : null;
  if (ms) return ms;
  throw new RepoyokeError('usage', `${flag} ${text} is not a length of time.`, {
    hints: ['Give a unit, as in 90s, 30m or 1h30m.'],
  });
}

async function readPrompt(text: string | undefined, file: string | undefined): Promise<string | undefined> {
  if (file === undefined) return text;
  if (text !== undefined)
    throw new RepoyokeError('usage', '--prompt and --prompt-file are both given.', { hints: ['Keep one of them.'] });
  if (file !== '-') return readUserFile(userPath(file, process.cwd(), process.env), PROMPT_LIMIT_MB);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    refuseLargerThan(PROMPT_LIMIT_MB, (size += chunk.length), 'The prompt');
    chunks.push(chunk);
  }
  return cleanText(Buffer.concat(chunks), 'The prompt');
}
