import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Launch } from '@repoyoke/core';
import type { CliRun } from '@repoyoke/provider-kit';

const NAME = 'repoyoke-validate';

/**
 * Copilot's rules name a program, or a subcommand of one that it knows: `shell(npm test)` works, `shell(node check.js)`
 * matches nothing. So it also gets one program that runs exactly the repos' `validate` commands.
 */
export function withValidateScript(launch: Launch, { task, scratch, env }: CliRun): Launch {
  const steps = task.repos.flatMap(({ path, validate }) =>
    validate.map((spec) => ({ cwd: path, argv: typeof spec === 'string' ? ['sh', '-c', spec] : spec })),
  );
  const script = `#!/usr/bin/env node
for (const { cwd, argv: [program, ...args] } of ${JSON.stringify(steps)}) {
  const { status } = process.getBuiltinModule('child_process').spawnSync(program, args, { cwd, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}
`;
  writeFileSync(join(scratch, NAME), script, { mode: 0o700 });
  return {
    ...launch,
    args: [...launch.args, `--allow-tool=shell(${NAME})`],
    env: { ...launch.env, PATH: [scratch, env.PATH].join(delimiter) },
    prompt: launch.prompt && `${launch.prompt}If one is refused, \`${NAME}\` runs them all, each in its repository.\n`,
    limits: [
      ...launch.limits,
      'Copilot allows any arguments after an allowed command, and what the user has approved for good.',
    ],
  };
}
