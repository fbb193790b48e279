import { decode, encode, MAX_MESSAGE_BYTES } from '../jsonrpc/codec.ts';
import { mask } from '../jsonrpc/errors.ts';
import {
  BadMessage,
  errorResponse,
  isRequest,
  type Message,
  toMessage,
} from '../jsonrpc/messages.ts';
import { isRevision } from '../schema/revisions.ts';
import { MAX_RUNNING } from '../server/gate.ts';
import { hasEnvelope } from '../server/modern/envelope.ts';
import type { Server } from '../server/server.ts';
import { BodyReader } from './body.ts';
import { type HttpCall, Refusal, unavailable } from './call.ts';
import { EVENT_STREAM, Header, JSON_TYPE, mediaType } from './headers.ts';
import { OriginGuard, type OriginOptions } from './origins.ts';
import { respondWithJson } from './reply.ts';
import { checkVersionHeader, type SessionOptions, Sessions } from './sessions.ts';
import { StatelessRequests } from './stateless.ts';
import { TokenGuard, type TokenOptions } from './token.ts';
import { Workload } from './workload.ts';

export const DRAIN_MS = 10_000;
const UNDO_MS = 1000;

export interface HttpOptions extends OriginOptions, TokenOptions, SessionOptions {
  /** The largest body to accept. The default is 16 MiB. */
  maxMessageBytes?: number;
}

/** Streamable HTTP for both eras: guards a call, reads it, and hands it to its era. */
export class HttpHandler<Shared> {
  readonly #origins: OriginGuard;
  readonly #tokens: TokenGuard;
  readonly #bodies: BodyReader;
  readonly #stateless: StatelessRequests<Shared>;
  readonly #sessions: Sessions<Shared>;
  readonly #workload = new Workload();
  #closing: Promise<void> | undefined;

  constructor(server: Server<Shared>, options: HttpOptions, isExposed = false) {
    this.#origins = new OriginGuard(options);
    this.#tokens = new TokenGuard(options, !isExposed && !!server.options.holdsNothingPrivate);
    this.#bodies = new BodyReader(options.maxMessageBytes ?? MAX_MESSAGE_BYTES);
    this.#stateless = new StatelessRequests(server);
    this.#sessions = new Sessions(server, options);
  }

  /** It never rejects. */
  async handle(call: HttpCall, route: 'mcp' | 'health' | 'unknown' = 'mcp'): Promise<void> {
    this.#workload.begin();
    try {
      this.#origins.check(call);
      this.#checkOpen();
      if (route === 'unknown') throw new Refusal(404, 'The MCP endpoint is /mcp.');
      if (route === 'health') respondWithJson(call, 200, '{"status":"ok"}');
      else await this.#serve(call);
    } catch (error) {
      refuse(call, error);
    }
    await call.closed;
    this.#workload.end();
  }

  /** Refuses new requests, ends subscriptions, lets the rest finish, then aborts what is left. */
  close(): Promise<void> {
    this.#closing ??= this.#drain();
    return this.#closing;
  }

  async #drain(): Promise<void> {
    this.#stateless.shutDown();
    this.#sessions.shutDown();
    await this.#workload.cleared(DRAIN_MS);
    this.#stateless.abortAll();
    this.#sessions.abortAll();
    await this.#workload.cleared(UNDO_MS);
  }

  #checkOpen(): void {
    if (this.#closing) throw unavailable('The server is stopping.');
  }

  async #serve(call: HttpCall): Promise<void> {
    const { method } = call;
    // A browser sends no credentials with its preflight.
    if (method === 'OPTIONS') return call.respond(204);
    const principal = await this.#tokens.check(call);
    if (method === 'POST') return this.#post(call, principal);
    if ((method !== 'GET' && method !== 'DELETE') || call.header(Header.session) === undefined) {
      const reason = 'Send a POST. GET and DELETE exist only within a session.';
      throw new Refusal(405, reason, { allow: 'POST, GET, DELETE' });
    }
    return this.#sessions.use(call, principal, async (session) => {
      if (method === 'GET') {
        checkAccepts(call, EVENT_STREAM);
        return session.listen(call);
      }
      this.#sessions.end(session);
      call.respond(200);
    });
  }

  async #post(call: HttpCall, principal: string | undefined): Promise<void> {
    if (mediaType(call.header('content-type')) !== JSON_TYPE) {
      throw new Refusal(415, `The Content-Type must be ${JSON_TYPE}.`);
    }
    checkAccepts(call, JSON_TYPE, EVENT_STREAM);
    const value = decode(await this.#bodies.read(call));
    this.#checkOpen();
    if (Array.isArray(value)) {
      return this.#postInSession(call, principal, value, requestsInBatch(call, value));
    }
    const message = value instanceof BadMessage ? value : toMessage(value);
    if (message instanceof BadMessage) {
      if (call.header(Header.session) === undefined) throw message;
      // A session knows how its revision spells an error that has no id.
      return this.#postInSession(call, principal, message, 0);
    }

    if (!isStateless(call, message)) {
      if (!isRequest(message)) return this.#postInSession(call, principal, message, 0);
      if (message.method === 'initialize') return this.#sessions.open(call, message, principal);
      return this.#postInSession(call, principal, message, 1);
    }
    if (!('method' in message))
      throw new Refusal(400, 'Without a session, no response is awaited.');
    if (!isRequest(message)) {
      checkVersionHeader(call);
      return call.respond(202);
    }
    // Subscriptions have a cap of their own.
    const weight = message.method === 'subscriptions/listen' ? 0 : 1;
    return this.#workload.run(weight, () => this.#stateless.serve(call, message, principal));
  }

  /** Answers and cancellations weigh nothing, so they get through when the server is full. */
  #postInSession(
    call: HttpCall,
    principal: string | undefined,
    value: unknown,
    requests: number,
  ): Promise<void> {
    return this.#workload.run(Math.min(requests, MAX_RUNNING), () =>
      this.#sessions.use(call, principal, (session) => session.post(call, value, requests > 0)),
    );
  }
}

function isStateless(call: HttpCall, message: Message): boolean {
  if (isRequest(message) && hasEnvelope(message)) return true;
  if ('method' in message && message.method === 'initialize') return false;
  const version = call.header(Header.version);
  if (version === undefined || isRevision(version, 'legacy')) return false;
  return isRequest(message) || call.header(Header.session) === undefined;
}

function requestsInBatch(call: HttpCall, batch: unknown[]): number {
  const messages = batch
    .map(toMessage)
    .filter((one): one is Message => !(one instanceof BadMessage));
  // Their headers could not be checked.
  if (messages.some((one) => isStateless(call, one))) {
    throw new Refusal(400, 'A batch cannot hold stateless requests. Send one at a time.');
  }
  return messages.filter(isRequest).length;
}

function checkAccepts(call: HttpCall, ...types: string[]): void {
  const accepted = (call.header('accept') ?? '*/*').split(',').map((one) => mediaType(one));
  const accepts = (type: string): boolean =>
    accepted.some((one) => one === type || one === '*/*' || one === type.replace(/\/.*/, '/*'));
  if (!types.every(accepts)) throw new Refusal(406, `Accept must list ${types.join(' and ')}.`);
}

function refuse(call: HttpCall, error: unknown): void {
  if (error instanceof Refusal) Object.assign(call.responseHeaders, error.headers);
  const [status, id] =
    error instanceof BadMessage ? [400, error.id] : [error instanceof Refusal ? error.status : 500];
  respondWithJson(call, status, encode(errorResponse(id, mask(error))));
}
