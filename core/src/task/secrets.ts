import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import type { ProviderOptions } from '../contract/agent.ts';
import type { Secret, Storage } from '../contract/task.ts';
import type { Runtime } from '../runtime.ts';
import { looksRandom, secretsIn, secretsInFile } from '../support/known-secrets.ts';
import { assignedSecrets, redact } from '../support/redact.ts';

/** Anything larger is data, not settings. */
const LARGEST_FILE = 256 * 1024;
const LONGEST_PROMPT_READ = 100_000;

/** What one task must keep to itself. Only the names of files are stored, never a value. */
export class Secrets {
  readonly #runtime: Runtime;
  readonly #files: Storage<string[]>;
  readonly #prompt: () => string | null;
  #known: Secret[] | undefined;
  #fromConfig: Secret[] | undefined;
  #fromPrompt: Secret[] | undefined;

  constructor(runtime: Runtime, id: string, prompt: () => string | null) {
    this.#runtime = runtime;
    this.#files = runtime.store.storage(id, 'core.secret-files');
    this.#prompt = prompt;
  }

  addFiles(files: string[]): void {
    const earlier = this.#files.read() ?? [];
    const all = [...new Set([...earlier, ...files])];
    if (all.length === earlier.length) return;
    this.#files.write(all);
    this.#known = undefined;
  }

  /** Those that the task's commands are given, or can read. */
  known(): Secret[] {
    const { env, pluginOptions } = this.#runtime;
    const variables = [env, ...pluginOptions.map((options) => (options as ProviderOptions).env)];
    return (this.#known ??= distinct([...secretsIn(variables), ...(this.#files.read() ?? []).flatMap(readSecrets)]));
  }

  /** An agent repeats what the prompt gave it, and seldom with its name. */
  redact(text: string): string {
    const { config, pluginOptions } = this.#runtime;
    this.#fromConfig ??= secretsIn([config.plugins, pluginOptions]);
    const prompt = this.#fromPrompt ? undefined : this.#prompt()?.slice(0, LONGEST_PROMPT_READ);
    if (prompt) this.#fromPrompt = assignedSecrets(prompt).filter(({ value }) => looksRandom(value));
    return redact(text, [...this.known(), ...this.#fromConfig, ...(this.#fromPrompt ?? [])]);
  }
}

function readSecrets(file: string): Secret[] {
  try {
    const stats = statSync(file);
    const content = stats.isFile() && stats.size <= LARGEST_FILE ? readFileSync(file, 'utf8') : '';
    if (content.includes('\0')) return [];
    const from = basename(file);
    return secretsInFile(content).map(({ name, value }) => ({ name: name ? `${name} in ${from}` : from, value }));
  } catch {
    // The user has since moved it, or locked it away.
    return [];
  }
}

function distinct(secrets: Secret[]): Secret[] {
  return [...new Map(secrets.toReversed().map((secret) => [secret.value, secret])).values()];
}
