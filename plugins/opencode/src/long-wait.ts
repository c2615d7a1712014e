import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/** A shorter wait is an ordinary retry. */
const LONGEST_WAIT_MS = 120_000;

const PLUGIN = `import { writeSync } from 'node:fs';
export const EndLongWait = async () => ({
  async event({ event: { type, properties: { sessionID, status } = {} } }) {
    if (type !== 'session.status' || status.type !== 'retry' || status.next - Date.now() < ${LONGEST_WAIT_MS}) return;
    writeSync(1, JSON.stringify({ type: 'long_wait', sessionID, message: status.message, until: status.next }) + '\\n');
    process.exit(1);
  },
});
`;

/**
 * At a usage limit opencode sleeps until the reset, for hours, and tells only its plugins. This writes one that prints
 * the reset as an event and ends the run, and gives its address.
 */
export function writeLongWaitPlugin(folder: string): string {
  const file = join(folder, 'long-wait.js');
  writeFileSync(file, PLUGIN);
  return pathToFileURL(file).href;
}
