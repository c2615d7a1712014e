import { renameSync, writeFileSync } from 'node:fs';
import { messageOf } from '@repoyoke/core';
import { readIfPresent, realPath, writePrivateFile } from '@repoyoke/core/helpers';
import { readAgentFile } from './agent-file.ts';

const INTERVAL_MS = 100;
const LARGEST_LOGIN = 1024 * 1024;
const TOKEN_KEY = /^(access|refresh)_?token$/i;

/**
 * A refresh spends the old token, so the user's login file and a run's copy of it have to follow each other while the
 * run lasts. A link would not do: a CLI replaces the file. Gives a function that stops, after a last look.
 */
export function shareLogin(real: string, copy: string, warn: (message: string) => void): () => void {
  let shared = readIfPresent(real);
  if (shared === undefined) return () => {};
  replaceCopy(copy, shared);

  function follow(): void {
    const [users, runs] = [readIfPresent(real), readAgentFile(copy, LARGEST_LOGIN)];
    // The user's file wins, and after a logout it stays gone.
    if (users === undefined) return;
    if (users !== shared) replaceCopy(copy, (shared = users));
    else if (runs && holdsNewToken(users, runs)) {
      writePrivateFile(realPath(real), runs, { durable: true });
      shared = runs;
    }
  }
  function look(): void {
    try {
      follow();
    } catch (error) {
      clearInterval(timer);
      warn(`A refreshed login cannot be kept in ${real}: ${messageOf(error)}`);
    }
  }
  const timer = setInterval(look, INTERVAL_MS).unref();
  return () => {
    clearInterval(timer);
    look();
  };
}

/** A half-written file holds none. Nor does one that a CLI emptied because another run had refreshed the token first. */
function holdsNewToken(before: string, after: string): boolean {
  let found = false;
  try {
    JSON.parse(after, (key, value: unknown) => {
      found ||= TOKEN_KEY.test(key) && typeof value === 'string' && !before.includes(value);
      return value;
    });
    return found;
  } catch {
    return false;
  }
}

function replaceCopy(copy: string, text: string): void {
  const partial = `${copy}.${crypto.randomUUID()}`;
  writeFileSync(partial, text, { flag: 'wx', mode: 0o600 });
  renameSync(partial, copy);
}
