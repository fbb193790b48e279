import { randomUUID } from 'node:crypto';
import { isObject, isRequest, type Notification, type Send } from '../jsonrpc/messages.ts';
import { Endpoint } from '../server/endpoint.ts';
import type { Server } from '../server/server.ts';
import type { HttpCall } from './call.ts';
import { Reply } from './reply.ts';

const MAX_HELD_NOTIFICATIONS = 1000;

/** A handshake client over HTTP: its endpoint, and the stream on which it listens. */
export class HttpSession<Shared> {
  readonly id: string = randomUUID();
  readonly principal: string | undefined;
  readonly endpoint: Endpoint<Shared>;
  /** How many of its HTTP calls are being served. */
  calls = 0;
  #isOver = false;
  #listener: Reply | undefined;
  /** Changes that came while no stream was open, each once. */
  readonly #held = new Map<string, Notification>();

  constructor(server: Server<Shared>, principal: string | undefined) {
    this.principal = principal;
    this.endpoint = new Endpoint(server, this.#send);
  }

  /** Leaving does not cancel in this era, so what a lost stream cannot carry goes to the listener. */
  async post(call: HttpCall, value: unknown, expectsReply: boolean): Promise<void> {
    const reply = new Reply(call);
    const send: Send = (message) => {
      if (!reply.isOver) reply.send(message);
      else if (isRequest(message)) this.#send(message);
    };
    const response = await this.endpoint.handle(value, { send, principal: this.principal });
    const isRefused =
      response && 'error' in response && (!expectsReply || (response.id ?? null) === null);
    if (!response && expectsReply && this.#isOver)
      reply.abandon(isObject(value) ? value.id : undefined);
    else if (response || expectsReply) reply.end(response, isRefused ? 400 : 200);
    else call.respond(202);
  }

  /** A new stream takes the place of the old, which may be dead without our knowing. */
  listen(call: HttpCall): Promise<void> {
    this.#listener?.end();
    this.#listener = new Reply(call);
    this.#listener.open().write(':\n\n');
    for (const message of this.#held.values()) this.#listener.send(message);
    this.#held.clear();
    return call.closed;
  }

  /** Requests in flight may finish. */
  shutDown(): void {
    this.#isOver = true;
    this.endpoint.shutDown();
    this.#listener?.end();
  }

  readonly #send: Send = (message) => {
    if (this.#listener && !this.#listener.isOver) this.#listener.send(message);
    else if (isRequest(message)) throw new Error('It has no stream open.');
    else if (this.#held.size < MAX_HELD_NOTIFICATIONS) {
      this.#held.set(JSON.stringify(message), message);
    }
  };
}
