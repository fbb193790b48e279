export const MODERN = '2026-07-28';
export const LEGACY = '2025-11-25';
export const Meta = {
  version: 'io.modelcontextprotocol/protocolVersion',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  logLevel: 'io.modelcontextprotocol/logLevel',
  subscription: 'io.modelcontextprotocol/subscriptionId',
};

export const result = ({ id }, value) => ({ jsonrpc: '2.0', id, result: value });
export const error = ({ id }, code, data) => ({
  jsonrpc: '2.0',
  id,
  error: { code, message: 'No.', data },
});
export const notice = (method, params) => ({
  jsonrpc: '2.0',
  method: `notifications/${method}`,
  params,
});

export const refuse = (method, code) => ({
  hear: (message) => message.method === method && [error(message, code)],
});

export const onResult = (method, change) => ({
  say(message, request) {
    if (message.result && request.method === method) change.call(this, message.result, request);
  },
});

export const onError = (method, change) => ({
  say(message, request) {
    if (message.error && request.method?.includes(method)) change(message.error, request);
  },
});

export const onNotice = (method, change) => ({
  say(message) {
    if (message.method === `notifications/${method}`) change(message.params);
  },
});

export const recode = (method, code) => onError(method, (fault) => Object.assign(fault, { code }));

/** Sends `extra` just before the reply to `method`. */
export const before = (method, extra) => ({
  say: (message, request) => request.method === method && [extra, message],
});

export const onTool = (change) =>
  onResult('tools/list', ({ tools }) =>
    tools.filter(({ name }) => name === 'point').forEach(change),
  );

export const onCall = (name, change) => ({
  samples: [name],
  ...onResult(
    'tools/call',
    (value, request) => request.params.name === name && change(value, request),
  ),
});

export const onCapabilities = (change) => ({
  say(message) {
    if (message.result?.capabilities) change(message.result.capabilities);
  },
});

/** Changes the params of a question, in either era. */
export const onQuestion = (method, change) => ({
  samples: ['interview'],
  say(message) {
    for (const question of [message, ...Object.values(message.result?.inputRequests ?? {})]) {
      if (question.method === method) change(question.params);
    }
  },
});

export function all(...quirks) {
  const chain = (hook) =>
    function (...args) {
      return quirks.map((quirk) => quirk[hook]?.apply(this, args)).find(Array.isArray);
    };
  return Object.assign({}, ...quirks, { hear: chain('hear'), say: chain('say') });
}

export const modernOnly = {
  ...onResult('server/discover', (value) => {
    value.supportedVersions = [MODERN];
    value.capabilities.extensions = { 'com.example/modern-only': {} };
  }),
  hear: (message) =>
    message.method === 'initialize' && [error(message, -32022, { supported: [MODERN] })],
};

export const legacyOnly = {
  revision: LEGACY,
  hear: (message) =>
    message.method !== 'initialize' &&
    message.params?._meta?.[Meta.version] && [error(message, -32601)],
};
