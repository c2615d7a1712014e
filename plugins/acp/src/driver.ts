import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { RepoyokeError } from '@repoyoke/core';
import type { Launch } from '@repoyoke/core';
import { hasFlag, instructionsFile, privateHome, unfinished, withHiddenLogin, withNeeds } from '@repoyoke/provider-kit';
import type { CliRun, Driver } from '@repoyoke/provider-kit';
import { PROFILES, readUserFiles } from './declared.ts';
import type { Profile } from './declared.ts';
import { createReader } from './events.ts';
import type { AgentOptions, Declared } from './index.ts';
import type { Plan } from './messages.ts';

type Run = CliRun<AgentOptions>;

/** The build puts it beside every bundle. */
const BRIDGE = fileURLToPath(new URL('acp-bridge.mjs', import.meta.url));

const STATE_IN_SIGHT = "The agent's commands can read and write its state folders, and a login that lies there.";

async function asDeclared(given: Launch, run: Run, profile: Profile): Promise<Launch> {
  const { extraRoots, model, sessionId, interactive } = run;
  const layout = profile.home(run.env);
  const { env, settings } = readUserFiles(layout.real, run.env);
  const needs = profile.needs(env, settings);
  const home = privateHome(withNeeds(given, needs), run, layout);
  const instructions = instructionsFile(given);
  const opening = instructions ? ['--prompt-interactive', `Read ${instructions}, then wait for my request.`] : [];
  const args = [
    ...given.args.filter((arg) => arg !== '--acp'),
    ...(interactive ? (sessionId ? ['--resume', sessionId] : opening) : ['--acp']),
    // Gemini ignores the protocol's own list of further folders.
    ...extraRoots.map(({ path }) => `--include-directories=${path}`),
    ...(model && !hasFlag(given.args, '--model', '-m') ? [`--model=${model}`] : []),
  ];
  const launch = { ...home.launch, args, env: { ...given.env, ...profile.env(home.folder, env, settings) } };
  const secrets = needs.secrets ?? [];
  const hidden = await withHiddenLogin(launch, run, { paths: [home.folder, ...secrets], except: home.links });
  if (interactive) return hidden;
  const finish: Launch['finish'] = async (exitCode) => [
    ...((await hidden.finish?.(exitCode)) ?? []),
    ...(exitCode === 0 && profile.wasCutOff(home.folder) ? [unfinished("The model's last reply was cut off.")] : []),
  ];
  return behindBridge({ ...hidden, finish }, run, {
    closed: [...home.copies, ...secrets],
    limitLog: profile.limitLog?.(home.folder),
  });
}

async function asDescribed(launch: Launch, run: Run): Promise<Launch> {
  if (run.interactive) {
    throw new RepoyokeError('usage', `${run.provider} speaks a protocol, and has no interface for a terminal.`, {
      hints: [`repoyoke agent ${run.task.id} --prompt <text>`],
    });
  }
  const limits = [...launch.limits, ...(launch.stateFolders.length > 0 ? [STATE_IN_SIGHT] : [])];
  return behindBridge(await withHiddenLogin({ ...launch, limits }, run, { paths: [] }), run, { model: run.model });
}

/** The protocol is a conversation, and a launch has only a prompt and lines of output. The bridge joins the two. */
async function behindBridge(launch: Launch, run: Run, more: Partial<Plan>): Promise<Launch> {
  const { root, extraRoots, sessionId, task, scratch, context } = run;
  const plan: Plan = {
    cwd: root.path,
    roots: extraRoots.map(({ path }) => path),
    sessionId,
    task: task.prompt,
    ...more,
    closed: ['/proc', ...(more.closed ?? [])],
  };
  const planFile = join(scratch, 'plan.json');
  writeFileSync(planFile, JSON.stringify(plan));
  const program = (!launch.env.PATH && (await context.which(launch.command))) || launch.command;
  const reader = createReader();
  return {
    ...launch,
    command: process.execPath,
    args: [BRIDGE, planFile, program, ...launch.args],
    readLine: reader.readLine,
    finish: async (exitCode) => [...((await launch.finish?.(exitCode)) ?? []), ...reader.flush()],
  };
}

export function driverFor(declared: Declared | undefined): Driver<AgentOptions> {
  return {
    // Its questions name no paths, so the answers confine nothing.
    withoutSandbox: 'refused',
    reportsVersion: true,
    saysFinished: true,
    sessionTotals: ['cost_usd'],
    async complete(given, run) {
      const { hosts, login, stateFolders } = run.context.options;
      const granted = withNeeds(given, { hosts, login, stateFolders });
      return declared ? asDeclared(granted, run, PROFILES[declared]) : asDescribed(granted, run);
    },
  };
}
