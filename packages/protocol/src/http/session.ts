import { isObject, isRequest, type Notification, type Send } from '../jsonrpc/messages.ts';
import { supports } from '../schema/revisions.ts';
import { Endpoint } from '../server/endpoint.ts';
import type { Server } from '../server/server.ts';
import type { HttpCall } from './call.ts';
import { abandonment, Reply } from './reply.ts';
import { ResumableReply } from './resumable.ts';

const MAX_HELD_NOTIFICATIONS = 1000;
/** How long a reply waits for a client whose connection broke. */
const UNDELIVERED_MS = 60_000;

/** A handshake client over HTTP: its endpoint, and the streams on which it listens. */
export class HttpSession<Shared> {
  readonly id: string;
  readonly principal: string | undefined;
  readonly endpoint: Endpoint<Shared>;
  /** How many of its HTTP calls are being served. */
  calls = 0;
  /** When the last of them ended. */
  usedAt: number = performance.now();
  expiry: NodeJS.Timeout | undefined;
  #isOver = false;
  #listener: Reply | undefined;
  /** Changes that came while no stream was open, each once. */
  readonly #held = new Map<string, Notification>();
  readonly #replies = new Map<number, ResumableReply>();
  #nextReplyId = 1;

  constructor(server: Server<Shared>, id: string, principal: string | undefined) {
    this.id = id;
    this.principal = principal;
    this.endpoint = new Endpoint(server, this.#send);
  }

  /** Leaving does not cancel in this era: the work goes on, and the client may come back for it. */
  async post(call: HttpCall, value: unknown, expectsReply: boolean): Promise<void> {
    const { revision } = this.endpoint;
    const id = this.#nextReplyId++;
    const reply = new ResumableReply(call, id, !!revision && supports(revision, 'primedStreams'));
    const send: Send = (message) => {
      if (reply.isConnected || reply.hasBegun) reply.send(message);
      else if (isRequest(message)) this.#send(message);
    };
    this.#replies.set(id, reply);
    let response = await this.endpoint.handle(value, { send, principal: this.principal });
    if (expectsReply && this.#isOver) response ??= abandonment(isObject(value) && value.id);

    let isWaitedFor = false;
    if (response || expectsReply) {
      const isRefused =
        response && 'error' in response && (!expectsReply || (response.id ?? null) === null);
      isWaitedFor = !reply.end(response, isRefused ? 400 : 200) && reply.hasBegun && !!response;
    } else {
      call.respond(202);
    }
    if (isWaitedFor) setTimeout(() => this.#replies.delete(id), UNDELIVERED_MS).unref();
    else this.#replies.delete(id);
  }

  listen(call: HttpCall): Promise<void> {
    const lastEventId = call.header('last-event-id');
    if (lastEventId) this.#resume(call, lastEventId);
    else this.#replaceListener(call);
    return call.closed;
  }

  /** Requests in flight may finish. */
  shutDown(): void {
    this.#isOver = true;
    this.endpoint.shutDown();
    this.#listener?.end();
  }

  #resume(call: HttpCall, lastEventId: string): void {
    const [id, after] = lastEventId.split('-', 2).map(Number);
    const reply = this.#replies.get(id as number);
    if (reply) reply.resume(call, after ?? 0);
    // In server-sent events, this status says that there is nothing to come back for.
    else call.respond(204);
  }

  /** The old stream may be dead without our knowing. */
  #replaceListener(call: HttpCall): void {
    this.#listener?.end();
    this.#listener = new Reply(call);
    this.#listener.open().write(':\n\n');
    for (const message of this.#held.values()) this.#listener.send(message);
    this.#held.clear();
  }

  readonly #send: Send = (message) => {
    if (this.#listener && !this.#listener.isOver) this.#listener.send(message);
    else if (isRequest(message)) throw new Error('It has no stream open.');
    else if (this.#held.size < MAX_HELD_NOTIFICATIONS) {
      this.#held.set(JSON.stringify(message), message);
    }
  };
}
