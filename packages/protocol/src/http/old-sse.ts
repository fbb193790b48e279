import { isObject } from '../jsonrpc/messages.ts';
import { isRevision } from '../schema/revisions.ts';
import { Endpoint } from '../server/endpoint.ts';
import type { Server } from '../server/server.ts';
import { type HttpCall, Refusal, unavailable } from './call.ts';
import { Header } from './headers.ts';
import { abandonment, Reply } from './reply.ts';
import { MAX_SESSIONS, newSessionId, type SessionOptions } from './sessions.ts';

// The HTTP+SSE transport of 2024-11-05, which the specification has deprecated.

const PARAMETER = 'sessionId';

interface Stream<Shared> {
  principal: string | undefined;
  endpoint: Endpoint<Shared>;
  reply: Reply;
  unanswered: number;
}

/** Each client holds one stream, which carries all that the server says and is its session. */
export class OldSseStreams<Shared> {
  readonly #server: Server<Shared>;
  readonly #options: SessionOptions;
  readonly #streams = new Map<string | null, Stream<Shared>>();
  #isStopping = false;

  constructor(server: Server<Shared>, options: SessionOptions) {
    this.#server = server;
    this.#options = options;
  }

  /** Whether the call opens a stream, or posts to one. No newer client sends either. */
  claims(call: HttpCall): boolean {
    if (call.header(Header.session) !== undefined) return false;
    if (call.method === 'POST') return idIn(call) !== null;
    return call.method === 'GET' && !isRevision(call.header(Header.version), 'modern');
  }

  open(call: HttpCall, principal: string | undefined): void {
    const { maxSessions = MAX_SESSIONS, instance } = this.#options;
    if (this.#streams.size >= maxSessions)
      throw unavailable(`All ${maxSessions} streams are in use.`);
    const id = newSessionId(instance);
    const reply = new Reply(call);
    const endpoint = new Endpoint(this.#server, reply.send);
    this.#streams.set(id, { principal, endpoint, reply, unanswered: 0 });
    reply.open().write(`event: endpoint\ndata: ${call.path}?${PARAMETER}=${id}\n\n`);
    void call.closed.then(() => {
      this.#streams.delete(id);
      endpoint.abortAll();
      endpoint.shutDown();
    });
  }

  async post(call: HttpCall, principal: string | undefined, value: unknown): Promise<void> {
    const stream = this.#streams.get(idIn(call));
    if (!stream || stream.principal !== principal) {
      throw new Refusal(404, 'The stream has ended, or never was. Open another.');
    }
    const { endpoint, reply } = stream;
    call.respond(202);
    stream.unanswered++;
    let response = await endpoint.handle(value, { send: reply.send, principal });
    if (this.#isStopping && isObject(value) && 'method' in value && 'id' in value) {
      response ??= abandonment(value.id);
    }
    for (const one of [response ?? []].flat()) reply.sendAs(undefined, one);
    if (--stream.unanswered === 0 && this.#isStopping) reply.end();
  }

  /** Requests in flight may finish. */
  shutDown(): void {
    this.#isStopping = true;
    for (const { endpoint, reply, unanswered } of this.#streams.values()) {
      endpoint.shutDown();
      if (unanswered === 0) reply.end();
    }
  }

  abortAll(): void {
    for (const { endpoint } of this.#streams.values()) endpoint.abortAll();
  }
}

function idIn({ query }: HttpCall): string | null {
  return new URLSearchParams(query).get(PARAMETER);
}
