// The three wire formats of the scripted model server.
import type { Tokens } from '../../sidecar/agents/types';
import type { AgentName, ModelRequest, Reply } from './model-server';

interface Message {
  role: 'user' | 'model' | 'tool';
  text: string;
}

interface Wire {
  agent: AgentName;
  path: RegExp;
  ping?: { type: string };
  read(body, path: string): { model: string; messages: Message[]; tools: string[] };
  /** The stream's events: up to the end of the text, and the rest. */
  answer(reply: Reply, request: ModelRequest, tokens: Tokens, id: string): { opening: object[]; closing: object[] };
  error(status: number, message: string, retryAfter?: number): { type?: string; error: object };
}

function textOf(content): string {
  return typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('\n');
}

function spoken(reply: Reply) {
  return reply.json === undefined ? reply.say : JSON.stringify(reply.json);
}

const anthropic: Wire = {
  agent: 'claude',
  path: /^\/v1\/messages$/,
  ping: { type: 'ping' },
  read: (body) => ({
    model: body.model,
    tools: (body.tools ?? []).map((tool) => tool.name),
    messages: body.messages.flatMap(({ role, content }) => {
      if (role === 'assistant') return { role: 'model', text: textOf(content) };
      if (role !== 'user') return [];
      const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
      const results = blocks.filter((block) => block.type === 'tool_result');
      const said = blocks.filter((block) => block.type === 'text' && !block.text.startsWith('<system-reminder>'));
      return [
        ...results.map((block) => ({ role: 'tool', text: textOf(block.content) })),
        ...(said.length > 0 ? [{ role: 'user', text: textOf(said) }] : []),
      ];
    }),
  }),
  answer(reply, request, tokens, id) {
    const structured = reply.json !== undefined && request.tools.includes('StructuredOutput');
    const text = structured ? reply.say : spoken(reply);
    let tool = reply.tool;
    if (structured) tool = { name: 'StructuredOutput', input: reply.json as object };
    if (reply.write) tool = { name: 'Write', input: { file_path: reply.write.path, content: reply.write.content } };
    if (reply.run) tool = { name: 'Bash', input: { command: reply.run } };
    const block = (index: number, content_block: object, delta: object) => [
      { type: 'content_block_start', index, content_block },
      { type: 'content_block_delta', index, delta },
      { type: 'content_block_stop', index },
    ];
    const said = text ? block(0, { type: 'text', text: '' }, { type: 'text_delta', text }) : [];
    const called = tool
      ? block(
          text ? 1 : 0,
          { type: 'tool_use', id: `toolu_${id}`, name: tool.name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(tool.input) },
        )
      : [];
    const usage = {
      input_tokens: tokens.input,
      output_tokens: tokens.output,
      cache_read_input_tokens: tokens.cacheRead,
      cache_creation_input_tokens: tokens.cacheWrite,
    };
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: request.model, content: [] };
    return {
      opening: [
        {
          type: 'message_start',
          message: { ...message, stop_reason: null, usage: { ...usage, output_tokens: Math.min(1, tokens.output) } },
        },
        ...said.slice(0, 2),
      ],
      closing: [
        ...said.slice(2),
        ...called,
        { type: 'message_delta', delta: { stop_reason: tool ? 'tool_use' : 'end_turn' }, usage },
        { type: 'message_stop' },
      ],
    };
  },
  error(status, message) {
    const types = { 400: 'invalid_request', 401: 'authentication', 429: 'rate_limit', 529: 'overloaded' };
    return { type: 'error', error: { type: `${types[status] ?? 'api'}_error`, message } };
  },
};

const openai: Wire = {
  agent: 'codex',
  path: /^\/v1\/responses$/,
  read: (body) => ({
    model: body.model,
    tools: (body.tools ?? []).map((tool) => tool.name ?? tool.type),
    messages: body.input.flatMap((item) => {
      if (item.type?.endsWith('_output')) return { role: 'tool', text: textOf(item.output) };
      if (item.role === 'user') return { role: 'user', text: textOf(item.content) };
      return item.role === 'assistant' || item.type?.endsWith('_call')
        ? { role: 'model', text: textOf(item.content) }
        : [];
    }),
  }),
  answer(reply, request, tokens, id) {
    const call = (name: string, input: object) => ({ type: 'function_call', name, arguments: JSON.stringify(input) });
    let tool: object = reply.tool && call(reply.tool.name, reply.tool.input);
    if (reply.run) tool = call('exec_command', { cmd: reply.run, login: false, yield_time_ms: 30_000 });
    if (reply.write) {
      const lines = reply.write.content.replace(/\n$/, '').replace(/^/gm, '+');
      const patch = `*** Begin Patch\n*** Add File: ${reply.write.path}\n${lines}\n*** End Patch\n`;
      // Codex offers the tool only to models that it knows, but it takes the same patch as a command from any.
      tool = request.tools.includes('apply_patch')
        ? { type: 'custom_tool_call', name: 'apply_patch', input: patch }
        : call('exec_command', { cmd: `apply_patch <<'PATCH'\n${patch}PATCH\n` });
    }
    const text = spoken(reply);
    const done = (item: object) => ({ type: 'response.output_item.done', item });
    const input = tokens.input + tokens.cacheRead;
    const usage = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: tokens.cacheRead },
      output_tokens: tokens.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + tokens.output,
    };
    const message = { type: 'message', role: 'assistant', id: `msg_${id}`, content: [{ type: 'output_text', text }] };
    return {
      opening: [{ type: 'response.created', response: { id: `resp_${id}` } }, ...(text ? [done(message)] : [])],
      closing: [
        ...(tool ? [done({ ...tool, call_id: `call_${id}` })] : []),
        { type: 'response.completed', response: { id: `resp_${id}`, usage } },
      ],
    };
  },
  error: (status, message) => ({
    error: { message, code: { 401: 'invalid_api_key', 429: 'rate_limit_exceeded' }[status] ?? null },
  }),
};

const google: Wire = {
  agent: 'gemini',
  path: /^\/v1beta\/models\/[^:]+:streamGenerateContent$/,
  read: (body, path) => ({
    model: /models\/([^:]+):/.exec(path)[1],
    tools: (body.tools ?? []).flatMap((group) => group.functionDeclarations ?? []).map((tool) => tool.name),
    messages: body.contents.flatMap(({ role, parts }) => {
      if (role === 'model') return { role, text: textOf(parts) };
      const results = parts.filter((part) => part.functionResponse);
      const said = parts.filter((part) => part.text);
      return [
        ...results.map((part) => ({ role: 'tool', text: JSON.stringify(part.functionResponse.response) })),
        ...(said.length > 0 ? [{ role: 'user', text: textOf(said) }] : []),
      ];
    }),
  }),
  answer(reply, _request, tokens) {
    let tool = reply.tool;
    if (reply.run) tool = { name: 'run_shell_command', input: { command: reply.run } };
    if (reply.write)
      tool = { name: 'write_file', input: { file_path: reply.write.path, content: reply.write.content } };
    const text = spoken(reply);
    const input = tokens.input + tokens.cacheRead;
    const parts = tool ? [{ functionCall: { name: tool.name, args: tool.input } }] : [{ text: '' }];
    return {
      opening: text ? [{ candidates: [{ content: { role: 'model', parts: [{ text }] } }] }] : [],
      closing: [
        {
          candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
          usageMetadata: {
            promptTokenCount: input,
            cachedContentTokenCount: tokens.cacheRead,
            candidatesTokenCount: tokens.output,
            totalTokenCount: input + tokens.output,
          },
        },
      ],
    };
  },
  error: (code, message, retryAfter) => ({
    error: {
      code,
      message,
      status: { 401: 'UNAUTHENTICATED', 429: 'RESOURCE_EXHAUSTED', 503: 'UNAVAILABLE' }[code] ?? 'INTERNAL',
      details: retryAfter
        ? [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${retryAfter}s` }]
        : [],
    },
  }),
};

export const WIRES = [anthropic, openai, google];
