import { encode } from '../jsonrpc/codec.ts';
import { ErrorCode } from '../jsonrpc/errors.ts';
import {
  BadMessage,
  errorResponse,
  type Message,
  type Response,
  type Send,
} from '../jsonrpc/messages.ts';
import { isExpendable } from '../schema/notifications.ts';
import type { HttpCall, ResponseStream } from './call.ts';
import { EVENT_STREAM, JSON_TYPE } from './headers.ts';

const KEEP_ALIVE_MS = 15_000;
const BEHIND_BYTES = 4 * 1024 * 1024;
const HOPELESS_BYTES = 32 * 1024 * 1024;

/** The response to one call: plain JSON, unless something has to be sent ahead of it. */
export class Reply {
  /** Whether nothing more can be sent. */
  isOver = false;
  readonly #call: HttpCall;
  #stream: ResponseStream | undefined;
  #keepAlive: NodeJS.Timeout | undefined;

  /** `onAbandoned` is called if the client leaves before the end. */
  constructor(call: HttpCall, onAbandoned?: () => void) {
    this.#call = call;
    void call.closed.then(() => {
      if (this.isOver) return;
      this.#stop();
      onAbandoned?.();
    });
  }

  readonly send: Send = (message) => this.sendAs(undefined, message);

  sendAs(eventId: string | undefined, message: Message): void {
    if (this.isOver) return;
    const stream = this.open();
    if (stream.unread() > BEHIND_BYTES && 'method' in message && isExpendable(message)) return;
    if (stream.unread() > HOPELESS_BYTES) stream.destroy();
    else stream.write((eventId ? `id: ${eventId}\n` : '') + toEvent(message));
  }

  /** A request that ends without a response, as when it is cancelled, gets an empty stream. */
  end(response?: Response | Response[], status = 200): void {
    if (this.isOver) return;
    if (response && !this.#stream) {
      respondWithJson(this.#call, status, encode(response));
    } else {
      const stream = this.open();
      for (const one of [response ?? []].flat()) stream.write(toEvent(one));
      stream.end();
    }
    this.#stop();
  }

  open(): ResponseStream {
    if (this.#stream) return this.#stream;
    Object.assign(this.#call.responseHeaders, {
      'content-type': EVENT_STREAM,
      'cache-control': 'no-store, no-transform',
      'x-accel-buffering': 'no',
    });
    const stream = this.#call.openStream();
    this.#stream = stream;
    this.#keepAlive = setInterval(() => stream.write(':\n\n'), KEEP_ALIVE_MS).unref();
    return stream;
  }

  #stop(): void {
    this.isOver = true;
    clearInterval(this.#keepAlive);
  }
}

/** The response to a request that the server has aborted, of which its client knows nothing. */
export function abandonment(id: unknown): Response {
  const reason =
    'The server or the session stopped before this request finished. It may have run in part.';
  const error = new BadMessage(ErrorCode.internalError, reason, id);
  return errorResponse(error.id, error);
}

export function respondWithJson(call: HttpCall, status: number, json: string): void {
  call.responseHeaders['content-type'] = JSON_TYPE;
  call.respond(status, json);
}

function toEvent(message: Message): string {
  return `event: message\ndata: ${encode(message)}\n\n`;
}
