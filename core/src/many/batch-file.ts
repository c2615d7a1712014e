import { dirname } from 'node:path';
import { PROMPT_LIMIT_MB, readUserFile, refuseLargerThan } from '../config/data-file.ts';
import { userPath } from '../config/locate.ts';
import { readDataFile } from '../config/read-data.ts';
import { withoutEmptyKeys } from '../config/resolve.ts';
import { schemaProblems, throwProblems } from '../config/validate.ts';
import type { Environment } from '../contract/agent.ts';
import type { BatchTask } from '../contract/project.ts';
import { messageOf } from '../errors.ts';
import { MOST_TASKS } from './batch-plan.ts';

interface Entry extends Omit<BatchTask, 'id' | 'needs' | 'allowDependencies'> {
  /** JSON may give a number. */
  id: string | number;
  needs?: (string | number)[];
  prompt_file?: string;
  allow_dependencies?: boolean;
}

/** Tasks may share a prompt file, and each gets a copy. */
const ALL_PROMPTS_LIMIT_MB = 100;

const text = { type: 'string', minLength: 1 };
const id = { type: ['string', 'integer'] };
const SCHEMA = {
  type: 'array',
  minItems: 1,
  maxItems: MOST_TASKS,
  items: {
    type: 'object',
    additionalProperties: false,
    required: ['id'],
    properties: {
      id,
      prompt: text,
      prompt_file: text,
      provider: text,
      model: text,
      repos: { type: 'array', items: text },
      targets: { type: 'array', items: text },
      allow: { type: 'array', items: text },
      allow_dependencies: { type: 'boolean' },
      needs: { type: 'array', items: id },
    },
  },
};

export async function readBatchFile(file: string, env: Environment): Promise<BatchTask[]> {
  const hints = ['A batch is a list of { id, prompt or prompt_file, provider, model, repos, targets, allow, needs }.'];
  const content = withoutEmptyKeys((await readDataFile(file, PROMPT_LIMIT_MB, { asTyped: true })) ?? []);
  throwProblems(
    (await schemaProblems(SCHEMA, content)).map((problem) => `${file}: ${problem}`),
    hints,
  );

  const problems: string[] = [];
  let size = 0;
  const tasks = (content as Entry[]).map(
    ({ prompt_file: promptFile, allow_dependencies: allowDependencies, ...entry }) => {
      const task = { ...entry, allowDependencies, id: String(entry.id), needs: entry.needs?.map(String) };
      try {
        if (Boolean(promptFile) === Boolean(task.prompt)) throw new Error('give either prompt or prompt_file.');
        if (promptFile) task.prompt = readUserFile(userPath(promptFile, dirname(file), env), PROMPT_LIMIT_MB);
      } catch (error) {
        problems.push(`${file}: ${task.id}: ${messageOf(error)}`);
      }
      size += Buffer.byteLength(task.prompt ?? '');
      refuseLargerThan(ALL_PROMPTS_LIMIT_MB, size, `${file}, with the prompt of every task,`);
      return task;
    },
  );
  throwProblems(problems, hints);
  return tasks;
}
