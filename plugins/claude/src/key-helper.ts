import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch } from '@repoyoke/core';
import { writePrivateFile } from '@repoyoke/core/helpers';
import { afterRun } from '@repoyoke/provider-kit';
import type { CliRun } from '@repoyoke/provider-kit';
import type { Settings } from './settings.ts';

/** Claude asks its helper again after five minutes. */
const RENEWAL_MS = 240_000;

/**
 * The user's `apiKeyHelper` asks a password manager or reads a file, which the sandbox keeps out of reach. So it runs out
 * here, and claude is given a helper that reads the answer from `folder`.
 */
export async function relayKeyHelper(
  launch: Launch,
  { context }: CliRun,
  helper: string,
  folder: string,
): Promise<{ launch: Launch; settings: Settings }> {
  const file = join(folder, 'key');
  let hasEnded = false;
  async function renew(): Promise<void> {
    const { exitCode, stdout } = await context.exec('/bin/sh', ['-c', helper], {
      cwd: '/',
      input: '',
      timeoutMs: 60_000,
    });
    if (exitCode !== 0) context.warn(`Claude's apiKeyHelper failed, with exit code ${exitCode}.`);
    else if (!hasEnded) writePrivateFile(file, stdout);
  }
  mkdirSync(folder);
  await renew();
  const timer = setInterval(() => renew().catch(() => {}), RENEWAL_MS).unref();
  function stop(): void {
    hasEnded = true;
    clearInterval(timer);
  }
  return {
    launch: afterRun({ ...launch, env: { ...launch.env, REPOYOKE_KEY_FILE: file } }, stop),
    settings: { apiKeyHelper: 'cat "$REPOYOKE_KEY_FILE"' },
  };
}
