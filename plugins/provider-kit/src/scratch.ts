import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { realPath } from '@repoyoke/core';
import type { Environment } from '@repoyoke/core';

export function makeScratch(env: Environment): string {
  return realPath(mkdtempSync(join(env.TMPDIR || tmpdir(), 'repoyoke-agent-')));
}

export function removeScratch(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
}
