import { spawn } from 'node:child_process';
import {
  all,
  before,
  error,
  LEGACY,
  legacyOnly,
  Meta,
  MODERN,
  modernOnly,
  notice,
  onCapabilities,
  onError,
  onResult,
  recode,
  refuse,
  result,
} from './kit.js';

const UNKNOWN = 'no_such_name';
const stdio = { only: 'stdio' };
const legacy = { revision: LEGACY };

/** JSON-RPC, stdio, versions and the lifecycle. */
export const wireQuirks = {
  'jsonrpc.envelope': { say: (message) => void delete message.jsonrpc },
  'jsonrpc.envelope: both result and error': {
    say: (message) => void (message.result && Object.assign(message, { error: null })),
  },
  'jsonrpc.utf8': {
    say: (message, { method }) =>
      method === 'prompts/list' && [
        Buffer.from(JSON.stringify(message).replace('greet', 'grüß'), 'latin1'),
      ],
  },
  'jsonrpc.error-object': recode(UNKNOWN, 'NOT_FOUND'),
  'jsonrpc.response-id': {
    say: (message) => void Object.assign(message, { id: message.id && String(message.id) }),
  },
  'jsonrpc.response-id: twice': {
    say: (message, { method }) => method === 'tools/list' && [message, message],
  },
  'jsonrpc.unreadable-id': {
    say: (message) => void (message.error && Object.assign(message, { id: message.id ?? null })),
  },
  'jsonrpc.answers': { timeoutMs: 2000, hear: ({ method }) => method === 'resources/read' && [] },
  'jsonrpc.request-ids': {
    ...legacy,
    ...before('tools/list', { jsonrpc: '2.0', id: 'same', method: 'ping' }),
  },
  'jsonrpc.reserved-codes': recode('resources/read', -32002),
  'jsonrpc.legacy-codes': recode('prompts/get', -32000),
  'jsonrpc.flood': {
    say: (message, { method }) =>
      method === 'prompts/list' && [
        ...Array(6000).fill(notice('message', { level: 'debug', data: 1 })),
        message,
      ],
  },
  'jsonrpc.id-types': { hear: (message) => message.id === 0 && [error({}, -32600)] },
  'jsonrpc.notification-silence': {
    hear: (message) =>
      message.method?.startsWith('notifications/tenon') && [error({ id: null }, -32601)],
  },
  'jsonrpc.notification-silence: initialized': {
    ...legacy,
    hear: ({ method }) => method === 'notifications/initialized' && [result({ id: null }, {})],
  },
  'jsonrpc.unknown-method': {
    hear: (message) => message.id && message.method?.includes(UNKNOWN) && [result(message, {})],
  },
  'jsonrpc.unknown-method-code': recode(UNKNOWN, -32603),
  'jsonrpc.invalid-params': { ...legacy, ...recode('tools/call', -32603) },
  'jsonrpc.parse-error': { hear: (message, text) => text.endsWith(' ') && !message.id && [] },
  'jsonrpc.invalid-request': {
    hear: (message) => void (message.method && Object.assign(message, { jsonrpc: '2.0' })),
  },
  'jsonrpc.survives': { ...stdio, hear: (_, text) => void JSON.parse(text) },
  'jsonrpc.survives: an unknown notification': {
    ...stdio,
    hear: ({ method }) => method?.startsWith('notifications/tenon') && process.exit(1),
  },
  'stdio.purity: a log in JSON': { ...stdio, start: () => console.log('{"level":30,"msg":"Up"}') },
  'jsonrpc.batch': { revision: '2025-03-26', hear: (message) => Array.isArray(message) && [] },

  'stdio.purity': { ...stdio, start: () => console.log('Server running on stdio') },
  'stdio.framing': {
    ...stdio,
    say: (message) => [JSON.stringify(message, null, 2)],
    timeoutMs: 1000,
    revision: LEGACY,
  },
  'stdio.reads-lines': {
    ...stdio,
    timeoutMs: 2000,
    read: (chunk) => String(chunk).split('\n').filter(Boolean),
  },
  'stdio.exits': { ...stdio, staysOn: true, start: () => setInterval(() => {}, 1000) },
  'host.no-orphans': {
    ...stdio,
    notOn: 'win32',
    start: () =>
      spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60000)'], { stdio: 'ignore' }),
  },
  'host.survives-probe': {
    ...stdio,
    ...legacy,
    hear: ({ method }) => method === 'server/discover' && process.exit(1),
  },

  'lifecycle.opens': refuse('server/discover', -32601),
  'lifecycle.opens: no handshake': all(legacyOnly, refuse('initialize', -32603)),
  'lifecycle.ping': {
    ...legacy,
    ...onResult('ping', (value) => Object.assign(value, { pong: true })),
  },
  'lifecycle.no-params': {
    ...legacy,
    hear: (message) => message.id && !message.params && [error(message, -32603)],
  },
  'lifecycle.no-early-requests': {
    ...legacy,
    ...before('initialize', { jsonrpc: '2.0', id: 'early', method: 'roots/list' }),
  },
  'lifecycle.declared-changes': all(
    legacy,
    before('tools/list', notice('tools/list_changed')),
    onCapabilities((capabilities) => Object.assign(capabilities, { tools: {} })),
  ),
  'versions.kept': {
    revisions: [MODERN, '2025-06-18'],
    hear: ({ params }) =>
      void (
        params?.protocolVersion === '2025-06-18' &&
        Object.assign(params, { protocolVersion: LEGACY })
      ),
  },
  'versions.counter-offer': {
    ...legacy,
    ...onResult('initialize', (value, { params }) =>
      Object.assign(value, { protocolVersion: params.protocolVersion }),
    ),
  },
  'versions.latest-offered': {
    ...legacy,
    hear: ({ params }) =>
      void (
        params?.protocolVersion < '2024' && Object.assign(params, { protocolVersion: '2024-11-05' })
      ),
  },
  'versions.listed': onResult('server/discover', (value) => value.supportedVersions.shift()),
  'versions.unsupported': onError('server/discover', (fault) => delete fault.data),
  'versions.unsupported: first request only': {
    ...stdio,
    hear: ({ params }) =>
      void (params?._meta && Object.assign(params._meta, { [Meta.version]: MODERN })),
  },
  'versions.named-to-old-clients': refuse('initialize', -32601),
  'versions.handshake-after-probe': {
    ...stdio,
    revisions: [MODERN, LEGACY],
    hear(message) {
      this.wasProbed ||= message.method === 'server/discover';
      return this.wasProbed && modernOnly.hear(message);
    },
  },
  'stateless.required-meta': {
    hear: ({ params }) =>
      void (params?._meta && Object.assign(params._meta, { [Meta.capabilities]: {} })),
  },
  'stateless.client-info-optional': {
    hear: (message) =>
      message.params?._meta && !message.params._meta[Meta.clientInfo] && [error(message, -32602)],
  },
  'stateless.first-request': {
    ...stdio,
    hear(message) {
      this.isKnown ||= message.method === 'server/discover';
      return !this.isKnown && [error(message, -32600)];
    },
  },
  'stateless.same-lists': {
    ...stdio,
    ...onResult('prompts/list', ({ prompts }) => prompts.push({ name: `only-for-${process.pid}` })),
  },
  'stateless.no-requests': before('tools/list', { jsonrpc: '2.0', id: 'mine', method: 'ping' }),
  'results.type': onResult('prompts/get', (value) => delete value.resultType),
  'results.server-info': onResult('tools/list', (value) => delete value._meta),
  'results.cache-hints': onResult('resources/read', (value) => Object.assign(value, { ttlMs: -1 })),
};
