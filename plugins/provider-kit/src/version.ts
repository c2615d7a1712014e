import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { PluginContext, ProviderOptions } from '@repoyoke/core';

/** Nothing confines this call, so it runs in an empty folder and learns nothing of the task. */
export async function askVersion(
  command: string,
  context: PluginContext<ProviderOptions>,
): Promise<string | undefined> {
  const { args = [], env } = context.options;
  // Words before the first flag belong to the command, as in `npx some-cli`.
  const firstFlag = args.findIndex((arg) => arg.startsWith('-'));
  const words = firstFlag < 0 ? args : args.slice(0, firstFlag);
  const cwd = mkdtempSync(join(context.env.TMPDIR || tmpdir(), 'repoyoke-version-'));
  const options = { cwd, env: { ...env, PWD: cwd }, input: '', timeoutMs: 15_000 };
  const { stdout } = await context.exec(command, [...words, '--version'], options);
  rmSync(cwd, { recursive: true, force: true });
  return /\d+\.\d+\.\d+(-[\w.]*\w)?/.exec(stdout)?.[0];
}
