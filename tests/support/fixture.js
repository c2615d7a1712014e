import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { openProject } from 'repoyoke';
import { createWorkspace, scriptedAgent } from 'repoyoke/testing';
import { onTestFinished } from 'vitest';

export const BIN = fileURLToPath(new URL('../../plugins/preset/bin.cjs', import.meta.url));

/** An agent that adds a file named after its task to each of the three default repos. */
export const EDIT_ALL = 'for repo in . ../app1 ../app2; do echo "$REPOYOKE_TASK" >> "$repo/$REPOYOKE_TASK.txt"; done';

/**
 * A workspace that ends with the test, and ways to drive the built product in it. The sandbox is off unless asked
 * for, so that a scripted agent can do what the guards must catch.
 */
export function fixture({ sandbox = false, afterwards = onTestFinished, ...options } = {}) {
  const workspace = createWorkspace(options);
  afterwards(() => workspace.dispose());
  const standing = sandbox ? [] : ['sandbox=false'];

  /** Starts the command. `done` gives `{ code, signal, stdout, stderr }`. */
  function start(args, { cwd = workspace.project, env = {}, input, detached = false } = {}) {
    const flags = standing.flatMap((spec) => ['--plugin', spec]);
    const child = spawn(process.execPath, [BIN, ...flags, ...args], {
      cwd,
      env: { ...workspace.env, ...env },
      detached,
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    child.stdin.on('error', () => {}).end(input);
    const done = new Promise((resolve, reject) =>
      child.on('error', reject).on('close', (code, signal) => resolve({ code, signal, ...output })),
    );
    return { child, output, done };
  }

  const cli = (args, settings) => start(args, settings).done;

  /** Runs the command with `--json`, and gives its object with `code` and `stderr` added. */
  async function json(args, settings) {
    const { code, stdout, stderr } = await cli(['--json', ...args], settings);
    if (!stdout) throw new Error(`No output, exit ${code}: ${stderr}`);
    return { ...JSON.parse(stdout), code, stderr };
  }

  return {
    ...workspace,
    start,
    cli,
    json,
    /** `run <task>` through the command, with a shell script as the agent. */
    run: (task, script, flags = [], settings) => json(['run', task, ...agentFlags(script), ...flags], settings),
    /** The library in this process, which is quicker. `agent` is a shell script for the `command` provider. */
    open: ({ agent, plugins = [], env, ...rest } = {}) =>
      openProject({
        cwd: workspace.project,
        env: { ...workspace.env, ...env },
        plugins: [...standing, ...(agent ? [scriptedAgent(agent)] : []), ...plugins],
        ...rest,
      }),
  };
}

export function agentFlags(script, prompt = 'Do the task') {
  return ['--provider', 'command', '--plugin', scriptedAgent(script), '--prompt', prompt];
}

/** The error that a library call rejects with. */
export function failure(promise) {
  return promise.then(
    () => Promise.reject(new Error('Expected the call to fail')),
    (error) => error,
  );
}
