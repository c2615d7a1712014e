import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';

/**
 * Works on items concurrently, two to a core since git also waits for the disk. It rejects only once all have ended,
 * so that nothing is still writing when the caller cleans up or lets go of a lock.
 */
export async function mapConcurrently<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const limit = pLimit(availableParallelism() * 2);
  return allOnceSettled(items.map((item) => limit(work, item)));
}

/** `Promise.all`, but it rejects only once all have ended. */
export async function allOnceSettled<Result>(promises: Promise<Result>[]): Promise<Result[]> {
  const outcomes = await Promise.allSettled(promises);
  return outcomes.map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}

/** Remembers each named answer until `clear`. A failure is not remembered. */
export class Memo {
  readonly #answers = new Map<string, Promise<unknown>>();

  get<Value>(name: string, compute: () => Promise<Value>): Promise<Value> {
    let answer = this.#answers.get(name) as Promise<Value> | undefined;
    if (!answer) {
      this.#answers.set(name, (answer = compute()));
      answer.catch(() => this.#answers.delete(name));
    }
    return answer;
  }

  peek<Value>(name: string): Promise<Value> | undefined {
    return this.#answers.get(name) as Promise<Value> | undefined;
  }

  /** Forgets the given answers, or all. */
  clear(...names: string[]): void {
    if (names.length === 0) this.#answers.clear();
    for (const name of names) this.#answers.delete(name);
  }
}
