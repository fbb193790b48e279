import { parseJson } from '../json.ts';
import { EVENT_STREAM, HttpLink, isSuccess, mediaTypeOf } from './http.ts';
import { HttpSseLink } from './http-sse.ts';
import type { CommandTarget, Link, Listener, Target, UrlTarget } from './link.ts';
import type { Patience } from './patience.ts';
import { StdioLink } from './stdio.ts';
import { type Call, Heard } from './transcript.ts';

export type Transport = 'stdio' | 'http' | 'http+sse';

/** Past this many messages that answer nothing, more of them are dropped. */
export const MAX_UNASKED = 5000;
const MAX_BYTES = 128 * 2 ** 20;

/** One process or one HTTP client: all that was sent, all that was heard, and what answers what. */
export class Connection {
  readonly calls: Call[] = [];
  readonly heard: Heard[] = [];
  readonly link: Link;
  readonly transport: Transport;
  /** Whether the harness stopped listening, because the server sent too much. */
  hasOverflowed = false;
  onRequest: (request: Heard) => void = () => {};
  readonly #patience: Patience;
  readonly #waiters = new Set<() => void>();
  #unasked = 0;
  #bytes = 0;
  #isClosing = false;

  constructor(target: Target, transport: Transport, patience: Patience) {
    this.transport = transport;
    this.#patience = patience;
    const listener: Listener = {
      hear: (text, stream, flaw) => this.#hear(text, stream, flaw),
      count: (bytes) => {
        this.#bytes += bytes;
        if (this.#bytes > MAX_BYTES) this.#overflow();
      },
      overflow: () => this.#overflow(),
      changed: () => {
        for (const waiter of this.#waiters) waiter();
      },
    };
    this.link =
      transport === 'stdio'
        ? new StdioLink(target as CommandTarget, listener)
        : new (transport === 'http' ? HttpLink : HttpSseLink)(target as UrlTarget, listener);
  }

  get isFlooded(): boolean {
    return this.#unasked > MAX_UNASKED;
  }

  get isUsable(): boolean {
    return !this.link.ended && !this.hasOverflowed && !this.#patience.signal.aborted;
  }

  send(call: Call): Call {
    this.calls.push(call);
    this.link.send(call);
    return call;
  }

  /** Whether `isDone` came true within the time, and while the connection lasted. */
  async until(isDone: () => unknown, ms: number): Promise<boolean> {
    const { signal } = this.#patience;
    await new Promise<void>((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', finish);
        this.#waiters.delete(look);
        resolve();
      };
      const look = (): void => {
        if (isDone() || !this.isUsable) finish();
      };
      const timer = setTimeout(finish, ms);
      signal.addEventListener('abort', finish);
      this.#waiters.add(look);
      look();
    });
    return Boolean(isDone());
  }

  async pause(ms: number): Promise<void> {
    await this.until(() => false, ms);
  }

  /** Waits for the reply to a call, and notes why if none comes. */
  async settle(call: Call, waitMs?: number): Promise<Call> {
    const ms = waitMs ?? this.#patience.ms;
    const isShortened = waitMs === undefined && ms < this.#patience.fullMs;
    const started = performance.now();
    const isOver = await this.until(() => call.reply ?? this.isOver(call), ms);
    call.isOpen = false;
    if (call.reply) this.#patience.answeredIn(performance.now() - started);
    else if (this.hasOverflowed) call.excuse = 'The server sent more than the harness will hold.';
    else if (this.#patience.signal.aborted) call.excuse = 'The run was out of time.';
    else if (isOver) call.silence = call.http?.failure ?? describeEmptyResponse(call);
    else if (this.link.ended) {
      call.silence = this.link.ended;
      if (this.link instanceof StdioLink) call.stderr = this.link.stderr;
    } else {
      call.silence = `none came in ${Math.round(ms / 100) / 10} s`;
      if (isShortened) call.excuse = 'No reply came in the short wait that follows a time-out.';
      this.#patience.ranOut();
    }
    return call;
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    await this.link.close();
  }

  /** Whether HTTP has shown that no reply will come. */
  isOver({ http }: Call): boolean {
    return Boolean(http?.isOver) && (this.transport === 'http' || !isSuccess(http?.status));
  }

  #overflow(): void {
    this.hasOverflowed = true;
    if (this.link instanceof StdioLink) this.link.interrupt();
    else void this.link.close();
  }

  #hear(text: string, stream?: Call, flaw?: Heard['flaw']): void {
    // Past a flood, only what could be a response is worth parsing.
    if (this.isFlooded && !text.includes('"id"')) return;
    const value = parseJson(text);
    const isInBatch = Array.isArray(value) && value.length > 0;
    for (const member of isInBatch ? value : [value]) {
      const heard = Object.assign(new Heard(text, member, stream), { flaw, isInBatch });
      const call = heard.isResponse ? this.#callAnsweredBy(heard) : undefined;
      if (call?.silence && this.#isClosing) {
        heard.flaw = 'late';
        call.silence =
          'it came only when the input was closed: flush the output after each message';
      } else if (call) this.#pair(call, heard);
      else if (++this.#unasked > MAX_UNASKED) continue;
      this.heard.push(heard);
      if (heard.isRequest) this.onRequest(heard);
    }
  }

  #pair(call: Call, reply: Heard): void {
    call.reply = reply;
    reply.answers = call;
    // Had a sound notification drawn a reply, it would have come before this one.
    for (const earlier of this.calls) {
      if (earlier.order < call.order && earlier.isSound && !earlier.isRequest)
        earlier.isOpen = false;
    }
  }

  /** A wrong id is one fault. Pairing it all the same keeps it from looking like many. */
  #callAnsweredBy({ id, stream }: Heard): Call | undefined {
    const asked = this.calls.filter(
      ({ message }) => id !== undefined && 'id' in message && 'method' in message,
    );
    const named =
      asked.findLast(({ message }) => message.id === id) ??
      asked.findLast(
        ({ message, reply }) =>
          !reply && JSON.stringify(id).replaceAll('"', '') === `${message.id}`,
      );
    const open = this.calls.filter(
      (call) => call.isOpen && ((id ?? null) === null || call.isRequest),
    );
    const candidates = named ? [named] : stream ? [stream] : open;
    return candidates.find((call) => !call.reply && call.bytes.length > 0);
  }
}

function describeEmptyResponse({ http }: Call): string {
  return mediaTypeOf(http) === EVENT_STREAM
    ? 'the stream held none: an event ends in a blank line, and has the type "message"'
    : 'the response held none';
}
