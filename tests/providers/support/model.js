import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { DIALECTS } from './dialects.js';

export const FINAL_MESSAGE = 'All steps are done.';

const ERROR_TYPES = { 401: 'authentication_error', 429: 'rate_limit_error' };

/**
 * A model API on loopback that follows a script. `play(calls)` has it make those tool calls one by one and then
 * finish, or be cut off; `refuse(status, headers)` has it answer with an HTTP error. `requests` holds the bodies that it has had since.
 */
export async function startModel() {
  const model = { requests: [] };
  let script = { calls: [] };
  let serial = 0;

  function nextReply(body) {
    // A request that offers no tools is a side job, such as a title for the session.
    const call = /"tools":\[\{/.test(body) && script.calls.find(({ id }) => !body.includes(`${id}"`));
    return call ? { call } : { text: FINAL_MESSAGE, cutOff: script.cutOff };
  }

  const server = createServer(async (request, response) => {
    const body = await readText(request).catch(() => '');
    const dialect = DIALECTS[new URL(request.url, model.url).pathname];
    if (!dialect || !body) return response.writeHead(404).end();
    model.requests.push(body);
    if (script.status) {
      const error = { code: script.status, type: ERROR_TYPES[script.status], message: 'Refused by the script' };
      response.writeHead(script.status, { 'content-type': 'application/json', 'retry-after': '1', ...script.headers });
      return response.end(JSON.stringify({ type: 'error', error }));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(dialect(nextReply(body), `reply_${serial++}`, JSON.parse(body).model));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function follow(next) {
    script = next;
    model.requests = [];
  }

  return Object.assign(model, {
    url: `http://127.0.0.1:${server.address().port}`,
    play: (calls, { cutOff } = {}) =>
      follow({ cutOff, calls: calls.map((call) => ({ ...call, id: `call_${serial++}` })) }),
    refuse: (status, headers) => follow({ status, headers }),
    stop() {
      server.close();
      server.closeAllConnections();
    },
  });
}
