import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isRepoyokeError, messageOf, openProjectWith } from '@repoyoke/core';
import type { Plugin, PluginOptions, RunOptions, TaskReport } from '@repoyoke/core';
import { builtins } from '../builtins.ts';
import { createWorkspace, writeFiles, type Workspace } from './workspace.ts';

interface Call {
  args: string[];
  env: Record<string, string>;
  cwd: string;
  stdin: string;
}

interface Trial {
  call: Call | undefined;
  report: TaskReport | undefined;
  error: unknown;
}

const PROMPT = '--help is only the first word of this prompt';

/** Stands in for the agent CLI. It records its call, edits every repo, and prints what no provider can understand. */
const STAND_IN = `#!${process.execPath}
const fs = require('node:fs');
const { env, argv } = process;
if (!env.REPOYOKE_TASK || argv.includes('--version')) process.exit(0);
const call = { args: argv.slice(2), env, cwd: process.cwd(), stdin: fs.readFileSync(0, 'utf8') };
fs.writeFileSync(env.CONFORMANCE_CALL, JSON.stringify(call));
for (const repo of ['.', '../app1', '../app2']) fs.writeFileSync(repo + '/' + env.REPOYOKE_TASK, 'x');
console.log('not JSON\\nnull\\n[]\\n{"type":"from-the-future"}\\n{"type":');
process.exitCode = env.REPOYOKE_TASK === 'crashes' ? 3 : 0;
`;

/**
 * Runs a provider through real tasks, with a stand-in for its CLI, and returns the rules that it breaks. Give a plugin,
 * or a built-in's name. It cannot tell whether the real CLI honours the arguments: only a run of that CLI can.
 */
export async function checkProvider(provider: Plugin<never> | string, options: PluginOptions = {}): Promise<string[]> {
  const workspace = createWorkspace({ prefix: 'repoyoke conformance ' });
  try {
    const name = typeof provider === 'string' ? provider : provider.name;
    const attempt = (id: string, request: RunOptions): Promise<Trial> =>
      runWith(workspace, provider, options, id, request);
    const works = await attempt('works', { provider: name, model: 'the-model' });
    const crashes = await attempt('crashes', { provider: name });
    const other = await attempt('other', { provider: 'command' });
    const { call } = works;
    if (!call) return [`It must start the command that the user gave. ${messageOf(works.error ?? '')}`.trim()];

    const variables = Object.entries(call.env).filter(([key]) => !key.startsWith('SPECDOJO_REPO_'));
    const handedOver = [...call.args, ...variables.map(([, value]) => value)].join('\n');
    const roots = ['app1', 'app2'].map((repo) => workspace.worktree('works', repo));
    const rules: [holds: boolean, rule: string][] = [
      [call.cwd === workspace.worktree('works', 'project'), "It must start in the project's worktree."],
      [call.args.includes('--users-own-flag'), "It must keep the user's args."],
      [call.env.USERS_OWN === 'kept', "It must keep the user's env."],
      [[call.stdin, ...call.args].some((text) => text.includes(PROMPT)), 'It must pass on the prompt.'],
      [roots.every((root) => handedOver.includes(root)), 'It must grant every extra root.'],
      [handedOver.includes('the-model'), 'It must pass on the model.'],
      [
        // The stand-in cannot say that it has finished in the words of each CLI.
        works.report?.state === 'done' || (isRepoyokeError(works.error) && works.error.reason === 'unfinished'),
        `Output that it does not understand must not fail a run. ${messageOf(works.error ?? '')}`,
      ],
      [isRepoyokeError(crashes.error) && crashes.error.kind === 'agent', 'A CLI that fails must fail the run.'],
      [other.call?.args.length === 0, "It must leave another provider's launch alone."],
    ];
    return rules.filter(([holds]) => !holds).map(([, rule]) => rule.trim());
  } finally {
    workspace.dispose();
  }
}

async function runWith(
  workspace: Workspace,
  provider: Plugin<never> | string,
  options: PluginOptions,
  id: string,
  request: RunOptions,
): Promise<Trial> {
  const command = join(workspace.root, 'stand-in.cjs');
  const callFile = join(workspace.root, 'call.json');
  writeFiles(workspace.root, { 'stand-in.cjs': STAND_IN });
  rmSync(callFile, { force: true });
  const given = { ...options, command, args: ['--users-own-flag'], env: { USERS_OWN: 'kept' } };
  const project = await openProjectWith(builtins, {
    cwd: workspace.project,
    env: { ...workspace.env, CONFORMANCE_CALL: callFile },
    plugins: [
      'sandbox=false',
      `command=${JSON.stringify({ run: [command] })}`,
      typeof provider === 'string' ? `${provider}=${JSON.stringify(given)}` : [provider, given],
    ],
  });
  const outcome = await project.run(id, { ...request, prompt: PROMPT }).then(
    (report) => ({ report, error: undefined }),
    (error: unknown) => ({ report: undefined, error }),
  );
  return { ...outcome, call: existsSync(callFile) ? JSON.parse(readFileSync(callFile, 'utf8')) : undefined };
}
