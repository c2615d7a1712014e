// One streamed reply in each of the four model APIs. A reply is `{ text, cutOff }` or `{ call: { id, name, input } }`.
export const TOKENS = { input: 100, output: 20 };

function messages({ call, text, cutOff }, id, model) {
  const usage = { input_tokens: TOKENS.input, output_tokens: 0 };
  const [block, delta] = call
    ? [
        { ...call, type: 'tool_use', input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text },
      ];
  return [
    { type: 'message_start', message: { id, model, usage, type: 'message', role: 'assistant', content: [] } },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    {
      type: 'message_delta',
      delta: { stop_reason: call ? 'tool_use' : cutOff ? 'max_tokens' : 'end_turn' },
      usage: { output_tokens: TOKENS.output },
    },
    { type: 'message_stop' },
  ];
}

function responseItem({ call, text }) {
  if (!call) return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text, annotations: [] }] };
  const named = { call_id: call.id, name: call.name };
  return typeof call.input === 'string'
    ? { ...named, type: 'custom_tool_call', input: call.input }
    : { ...named, type: 'function_call', arguments: JSON.stringify(call.input) };
}

function responses(reply, id, model) {
  const item = { id: `${id}_item`, status: 'completed', ...responseItem(reply) };
  const usage = {
    input_tokens: TOKENS.input,
    output_tokens: TOKENS.output,
    total_tokens: TOKENS.input + TOKENS.output,
  };
  return [
    { type: 'response.created', response: { id, model } },
    { type: 'response.output_item.done', output_index: 0, item },
    reply.cutOff
      ? { type: 'response.incomplete', response: { id, model, incomplete_details: { reason: 'max_output_tokens' } } }
      : { type: 'response.completed', response: { id, model, usage, status: 'completed', output: [item] } },
  ];
}

function completions({ call, text, cutOff }, id, model) {
  const chunk = (choice) => ({
    id,
    model,
    created: 0,
    object: 'chat.completion.chunk',
    choices: [{ index: 0, ...choice }],
  });
  const asFunction = () => ({ name: call.name, arguments: JSON.stringify(call.input) });
  const said = call
    ? { tool_calls: [{ index: 0, id: call.id, type: 'function', function: asFunction() }] }
    : { content: text };
  const usage = {
    prompt_tokens: TOKENS.input,
    completion_tokens: TOKENS.output,
    total_tokens: TOKENS.input + TOKENS.output,
  };
  return [
    chunk({ delta: { role: 'assistant', ...said }, finish_reason: null }),
    { ...chunk({ delta: {}, finish_reason: call ? 'tool_calls' : cutOff ? 'length' : 'stop' }), usage },
  ];
}

function generatedContent({ call, text, cutOff }) {
  const part = call ? { functionCall: { id: call.id, name: call.name, args: call.input } } : { text };
  return {
    candidates: [{ content: { role: 'model', parts: [part] }, finishReason: cutOff ? 'MAX_TOKENS' : 'STOP' }],
    usageMetadata: {
      promptTokenCount: TOKENS.input,
      candidatesTokenCount: TOKENS.output,
      totalTokenCount: TOKENS.input + TOKENS.output,
    },
  };
}

const namedEvent = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
const plainEvent = (event) => `data: ${JSON.stringify(event)}\n\n`;

/** By the path of the request. */
export const DIALECTS = {
  '/v1beta/models/gemini-2.5-pro:streamGenerateContent': (reply) => plainEvent(generatedContent(reply)),
  '/v1/messages': (...reply) =>
    messages(...reply)
      .map(namedEvent)
      .join(''),
  '/v1/responses': (...reply) =>
    responses(...reply)
      .map(namedEvent)
      .join(''),
  '/v1/chat/completions': (...reply) =>
    `${completions(...reply)
      .map(plainEvent)
      .join('')}data: [DONE]\n\n`,
};
