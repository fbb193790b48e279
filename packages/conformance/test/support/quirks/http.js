import { isStream, rewrite } from '../http-server.js';
import { LEGACY, Meta, modernOnly } from './kit.js';

const legacy = { revision: LEGACY };
const touch = { samples: ['touch'] };
const SESSION = 'mcp-session-id';

const onCall = (change) => ({ http: (call) => void change(call) });
const onResponse = (change) => ({
  async http(call, forward) {
    const response = await forward(call);
    const changed = change.call(this, response, call);
    return changed instanceof Response ? changed : response;
  },
});
const restatus = (from, to) =>
  onResponse(
    (response) =>
      response.status === from &&
      new Response(response.body, { status: to, headers: response.headers }),
  );
const onEvents = (change) =>
  onResponse(
    (response, { method }) => method === 'POST' && isStream(response) && rewrite(response, change),
  );

/** Shows the client other session ids than the real ones. */
const renameSessions = (rename) => ({
  ...legacy,
  async http(call, forward) {
    this.real ??= new Map();
    const known = this.real.get(call.headers.get(SESSION));
    if (known) call.headers.set(SESSION, known);
    const response = await forward(call);
    const id = response.headers.get(SESSION);
    if (!id) return response;
    const alias = rename(id, this.real.size);
    this.real.set(alias, id);
    response.headers.set(SESSION, alias);
    return response;
  },
});

const TOKEN = 'the-right-token';

export const withOauth = {
  headers: { Authorization: `Bearer ${TOKEN}` },
  metadata: {},
  scope: ', scope="read"',
  http({ url, headers }) {
    const { origin, pathname } = new URL(url);
    if (pathname.startsWith('/.well-known/oauth-protected-resource')) {
      return Response.json({
        resource: `${origin}/mcp`,
        authorization_servers: [`${origin}/issuer`],
        ...this.metadata,
      });
    }
    const token = headers.get('authorization');
    if (token === `Bearer ${TOKEN}` || (token && this.takesAnyToken)) return undefined;
    const challenge = `Bearer resource_metadata="${origin}/.well-known/oauth-protected-resource/mcp"${this.scope}`;
    return new Response(null, {
      status: 401,
      headers: this.isMute ? {} : { 'www-authenticate': challenge },
    });
  },
};

const quirks = {
  'http.content-type': onResponse(
    (response) => !isStream(response) && response.headers.set('content-type', 'text/plain'),
  ),
  'http.accepted': { ...legacy, ...restatus(202, 204) },
  'http.origin': onCall(({ headers }) => headers.delete('origin')),
  'http.origin: by its start': onCall(
    ({ headers }) =>
      headers.get('origin')?.startsWith('http://localhost') && headers.delete('origin'),
  ),
  'http.origin: not with 403': restatus(403, 400),
  'http.host': onCall((call) => {
    call.headers.set('host', '127.0.0.1');
    call.url = 'http://127.0.0.1/mcp';
  }),
  'http.get': {
    ...legacy,
    http: ({ method }) =>
      method === 'GET' ? new Response('Not found', { status: 404 }) : undefined,
  },
  'http.get-has-no-responses': {
    ...legacy,
    http: ({ method }) =>
      method === 'GET'
        ? new Response('data: {"jsonrpc":"2.0","id":1,"result":{}}\n\n', {
            headers: { 'content-type': 'text/event-stream' },
          })
        : undefined,
  },
  'http.stream-ends': {
    async http(call, forward) {
      if (call.message.method !== 'server/discover') return undefined;
      const event = Buffer.from(`data: ${await (await forward(call)).text()}\n\n`);
      return new Response(new ReadableStream({ start: (out) => out.enqueue(event) }), {
        headers: { 'content-type': 'text/event-stream' },
      });
    },
  },
  'http.stream-holds-response': {
    revision: '2025-06-18',
    ...touch,
    ...onEvents((event) => (event.includes('"result"') ? '' : event.replace(/^id:.*\n/m, ''))),
  },
  'http.stream-primed': {
    ...legacy,
    ...touch,
    ...onEvents((event) => (event.includes('jsonrpc') ? event : '')),
  },
  'http.event-ids': {
    ...legacy,
    ...touch,
    ...onEvents((event) => event.replace(/^id:.*/m, 'id: 1')),
  },
  'http.stream-unbuffered': onResponse((response) => response.headers.delete('x-accel-buffering')),

  'http.session-id-characters': renameSessions((id) => `session ${id}`),
  'http.session-id-random': renameSessions((_, count) => `session-number-${1000 + count}`),
  'http.session-required': { ...legacy, ...restatus(400, 404) },
  'http.session-ended': { ...legacy, ...restatus(404, 400) },
  'http.version-header': {
    ...legacy,
    ...onCall(({ headers }) => headers.has(SESSION) && headers.delete('mcp-protocol-version')),
  },
  'http.version-header-optional': {
    ...legacy,
    http: ({ headers }) =>
      headers.has(SESSION) && !headers.has('mcp-protocol-version')
        ? new Response(null, { status: 400 })
        : undefined,
  },

  'http.headers-required': onCall(
    ({ headers, message }) =>
      headers.has('mcp-method') || headers.set('mcp-method', message.method),
  ),
  'http.headers-match': onCall(
    ({ headers, message }) =>
      headers.has('mcp-name') && headers.set('mcp-name', message.params.name ?? message.params.uri),
  ),
  'http.headers-encoded': onCall(
    ({ headers }) =>
      headers.get('mcp-name')?.startsWith('=?') && headers.set('mcp-name', 'undecoded'),
  ),
  'http.header-case': onCall(
    ({ headers, rawHeaders }) => rawHeaders.includes('Mcp-Method') || headers.delete('mcp-method'),
  ),
  'http.param-headers': {
    samples: ['point'],
    ...onCall(
      ({ headers, message }) =>
        message.params?.name === 'point' &&
        headers.set('mcp-param-region', `=?base64?${Buffer.from('nörth').toString('base64')}?=`),
    ),
  },
  'http.error-statuses': restatus(404, 200),
  'http.post-only': {
    ...modernOnly,
    http: ({ method }) => (method === 'GET' ? new Response('Hello') : undefined),
  },
  'http.no-session': {
    ...modernOnly,
    ...onResponse((response) => response.headers.set(SESSION, 'minted')),
  },
  'http.own-stream': {
    ...touch,
    say: (message) =>
      message.params?._meta?.[Meta.subscription] && [
        message,
        {
          jsonrpc: '2.0',
          method: 'notifications/progress',
          params: { progressToken: 'progress-1', progress: 1 },
        },
      ],
  },

  'oauth.challenge': { ...withOauth, revision: '2025-06-18', isMute: true },
  'oauth.metadata': { ...withOauth, metadata: { authorization_servers: [] } },
  'oauth.invalid-token': { ...withOauth, takesAnyToken: true },
  'oauth.scope': { ...withOauth, scope: '' },
  'oauth.no-offline-access': { ...withOauth, metadata: { scopes_supported: ['offline_access'] } },
};

export const httpQuirks = Object.fromEntries(
  Object.entries(quirks).map(([name, quirk]) => [name, { ...quirk, only: 'http' }]),
);
