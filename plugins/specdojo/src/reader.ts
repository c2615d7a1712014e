import { RepoyokeError } from '@repoyoke/core';
import { isObject } from '@repoyoke/core/helpers';

export type Fields = Record<string, unknown>;

/** Takes values of an unchecked config in the shape that is needed, and collects what is wrong with them. */
export class Reader {
  readonly #problems: string[] = [];

  fields(value: unknown, key: string): Fields {
    return isObject(value) ? value : (this.#refuseIfGiven(value, key, 'an object') ?? {});
  }

  list(value: unknown, key: string): unknown[] {
    return Array.isArray(value) ? value : (this.#refuseIfGiven(value, key, 'a list') ?? []);
  }

  text(value: unknown, key: string): string | undefined {
    return typeof value === 'string' ? value : this.#refuseIfGiven(value, key, 'a text');
  }

  refuse(key: string, problem: string): undefined {
    this.#problems.push(`${key}: ${problem}`);
  }

  refuseOthers(others: Fields, key: string): void {
    for (const name of Object.keys(others)) this.refuse(`${key}.${name}`, 'repoyoke has no counterpart of it.');
  }

  throwProblems(file: string): void {
    if (this.#problems.length === 0) return;
    throw new RepoyokeError('config', this.#problems.map((problem) => `${file}: ${problem}`).join('\n'), {
      hints: ['Mend it, or write a repoyoke.config.yaml, which is then read in its place.'],
    });
  }

  #refuseIfGiven(value: unknown, key: string, shape: string): undefined {
    if (value !== undefined && value !== null) this.refuse(key, `must be ${shape}.`);
  }
}
