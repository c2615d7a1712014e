import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { PluginContext } from '@repoyoke/core';
import type { Obstacle } from '@repoyoke/provider-kit';
import { showSystem } from '../files/system.ts';
import { View } from '../files/view.ts';
import { SANDBOX_EXEC, seatbeltProfile } from './profile.ts';

const TRIAL = 'echo x > "$1/inside/written"; echo x > "$1/written"; cat "$1/unread"; exit 0';
const UNREAD = 'This lies outside the sandbox.';

/** Has a real profile show on this Mac that it lets a write inside pass, and stops a write and a read outside. */
export async function proveSeatbelt(machine: Pick<PluginContext, 'exec'>): Promise<Obstacle | undefined> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'repoyoke-proof-')));
  try {
    mkdirSync(join(folder, 'inside'));
    writeFileSync(join(folder, 'unread'), UNREAD);
    const view = new View();
    showSystem(view);
    view.set(join(folder, 'inside'), { kind: 'write' });
    const args = ['-p', seatbeltProfile(view.entries, [1]), '/bin/sh', '-c', TRIAL, 'sh', folder];
    const { stdout, stderr } = await machine.exec(SANDBOX_EXEC, args, { cwd: '/', timeoutMs: 20_000 });
    const fault = !existsSync(join(folder, 'inside/written'))
      ? stderr.trim().split('\n')[0] || 'it refused a granted write'
      : (existsSync(join(folder, 'written')) || stdout.includes(UNREAD)) && 'it let a command out of its folder';
    const remedy = 'Sandboxes cannot nest, so start repoyoke outside any other, or run it in a Linux VM.';
    return fault ? { cause: `Seatbelt failed its trial (${fault})`, remedy } : undefined;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
