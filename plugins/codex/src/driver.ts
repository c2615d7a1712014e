import { readFileSync } from 'node:fs';
import type { Launch } from '@repoyoke/core';
import { hasFlag, instructionsFile, loginVariables, probeBubblewrap } from '@repoyoke/provider-kit';
import { takeFlag, withNeeds, withSubcommand } from '@repoyoke/provider-kit';
import type { CliRun, Driver } from '@repoyoke/provider-kit';
import { inOwnSandbox, inSandbox } from './confine.ts';
import type { CodexOptions } from './confine.ts';
import { readLine } from './events.ts';
import { needsOf, readConfig } from './needs.ts';
import { overrides } from './profile.ts';

async function confine(given: Launch, run: CliRun<CodexOptions>): Promise<Launch> {
  const { confinement, lifted, interactive, env, rules } = run;
  if (confinement === 'edits-only') return given;
  const config = readConfig(given.args, env);
  const needs = needsOf(config, given.args, env);
  const launch = withNeeds(given, needs);
  const hidden = [
    ...(config.shell_environment_policy?.exclude ?? []),
    ...loginVariables(launch, run),
    ...(rules?.withheld ?? []),
  ];
  const args = [
    ...(lifted ? given.args : takeFlag(given.args, '--sandbox', '-s').rest),
    ...overrides({ 'shell_environment_policy.exclude': [...new Set(hidden)] }),
    // A rule that allows a command runs it outside codex's sandbox. An interactive codex has no such flag.
    ...(interactive || lifted ? [] : ['--ignore-rules']),
  ];
  return (confinement === 'outer-sandbox' ? inSandbox : inOwnSandbox)({ ...launch, args }, run, needs.secrets ?? []);
}

async function complete(given: Launch, run: CliRun<CodexOptions>): Promise<Launch> {
  const { extraRoots, model, sessionId, interactive } = run;
  const launch = await confine({ ...given, args: withSubcommand(given.args, 'exec', interactive) }, run);
  const instructions = instructionsFile(launch);
  return {
    ...launch,
    args: [
      ...launch.args,
      // A daemon would outlive the run, out of reach of its process group.
      interactive ? '--no-daemon' : '--json',
      ...extraRoots.map((repo) => `--add-dir=${repo.path}`),
      ...(instructions ? overrides({ developer_instructions: readFileSync(instructions, 'utf8') }) : []),
      ...(model ? ['--model', model] : []),
      ...(sessionId ? ['resume', sessionId] : []),
      ...(interactive ? [] : ['-']),
    ],
    readLine,
  };
}

export const driver: Driver<CodexOptions> = {
  complete,
  saysFinished: true,
  sessionTotals: ['input_tokens', 'output_tokens'],
  // With its sandbox broken, codex fails every edit and still exits 0.
  withoutSandbox: 'refused',
  liftsChecks: (args) =>
    hasFlag(args, '--dangerously-bypass-approvals-and-sandbox', '--yolo') ||
    takeFlag(args, '--sandbox', '-s').values.includes('danger-full-access'),
  async probeOwnSandbox(context, command) {
    if (process.platform !== 'linux' || !(await probeBubblewrap(context)).obstacle) return undefined;
    // Codex ships a bubblewrap of its own, which may work where the machine has none.
    const { env } = context.options;
    const trial = await context.exec(command, ['sandbox', '--', '/bin/sh', '-c', ':'], {
      cwd: '/',
      env,
      input: '',
      timeoutMs: 20_000,
    });
    const complaint = /^.*(bwrap|bubblewrap|namespace).*$/im.exec(trial.stderr)?.[0];
    if (trial.exitCode === 0 || !complaint) return undefined;
    const remedy =
      'Allow user namespaces or, in a throwaway container, give codex `args: [--sandbox, danger-full-access]`.';
    return { cause: `its sandbox does not work here (${complaint})`, remedy };
  },
};
