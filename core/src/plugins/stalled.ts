const waiting = new Set<(error: Error) => void>();

function giveUp(): void {
  for (const reject of waiting) reject(new Error('it never finished. Call its callback, or settle its promise.'));
}

/** Node ends quietly once nothing is left that could settle a promise. This rejects then, so that the command can say so. */
export function unlessStalled<Value>(work: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const stopWaiting = (): void => {
      if (waiting.delete(fail) && waiting.size === 0) process.off('beforeExit', giveUp);
    };
    const fail = (error: unknown): void => {
      stopWaiting();
      reject(error);
    };
    if (waiting.add(fail).size === 1) process.on('beforeExit', giveUp);
    work.finally(stopWaiting).then(resolve, fail);
  });
}
