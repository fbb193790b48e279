import { Client as Client2 } from '@modelcontextprotocol/client';
import { StdioClientTransport as Stdio2 } from '@modelcontextprotocol/client/stdio';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as Stdio1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema, ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';

const info = { name: 'official', version: '1' };
const SCHEMAS = { 'roots/list': ListRootsRequestSchema, 'elicitation/create': ElicitRequestSchema };
const CAPABILITIES = { 'roots/list': 'roots', 'elicitation/create': 'elicitation' };

function connector({ Client, Stdio, options, keyOf = (method) => method }) {
  return async (target, handlers = {}) => {
    const capabilities = Object.fromEntries(
      Object.keys(handlers).map((method) => [CAPABILITIES[method], {}]),
    );
    const client = new Client(info, { capabilities, ...options });
    for (const [method, handler] of Object.entries(handlers)) {
      client.setRequestHandler(keyOf(method), handler);
    }
    onTestFinished(() => client.close());
    await client.connect(new Stdio(target));
    return client;
  };
}

/** Each official client, with the revision that it should end up speaking. */
export const OFFICIAL_CLIENTS = [
  {
    name: 'sdk 1.x',
    connect: connector({ Client: Client1, Stdio: Stdio1, keyOf: (method) => SCHEMAS[method] }),
  },
  {
    name: 'client 2.x with the handshake',
    revision: '2025-11-25',
    connect: connector({ Client: Client2, Stdio: Stdio2 }),
  },
  {
    name: 'client 2.x, stateless',
    revision: '2026-07-28',
    connect: connector({
      Client: Client2,
      Stdio: Stdio2,
      options: { versionNegotiation: { mode: 'auto' } },
    }),
  },
];
