import type { IncomingHttpHeaders } from 'node:http';
import { at, clip, isObject, type JsonObject, show } from '../json.ts';

/** How much of a message is kept as text, to be shown. */
const EXCERPT_LENGTH = 1500;

const STDERR_LINES = 12;

let clock = 0;

export type HeaderValues = Record<string, string | undefined>;

export interface HttpExchange {
  method: string;
  /** Laid over the user's own. `undefined` takes one away. */
  headers: HeaderValues;
  status?: number;
  replyHeaders: IncomingHttpHeaders;
  /** The start of the body. */
  body: string;
  events: { id: string | undefined; isEmpty: boolean }[];
  retryMs?: number;
  /** Whether the server closed the stream before the reply, so that it had to be resumed. */
  wasResumed?: boolean;
  isOver: boolean;
  /** Whether it was still open when the harness left. */
  wasCut?: boolean;
  failure?: string;
  abort: AbortController;
}

/** Something that the harness sent, with what came of it. */
export class Call {
  readonly order = clock++;
  readonly message: JsonObject;
  readonly bytes: Buffer;
  /** Whether a correct client could have sent it. */
  readonly isSound: boolean;
  http?: HttpExchange;
  reply?: Heard;
  /** Why the wait for a reply ended without one. */
  silence?: string;
  /** Why what came of it says nothing about the server. No fault rests on such a call. */
  excuse?: string;
  /** Whether no reply is owed, as after a cancellation. */
  isWaived = false;
  /** The server's last words, if it ended in place of replying. */
  stderr?: string;
  /** Whether a response with no fitting id may still be taken as the answer to it. */
  isOpen = true;

  /** `payload` is a message, or the very text to send. */
  constructor(payload: unknown, isSound: boolean) {
    this.message = isObject(payload) ? payload : {};
    this.bytes = Buffer.from(typeof payload === 'string' ? payload : JSON.stringify(payload));
    this.isSound = isSound;
  }

  get method(): string | undefined {
    return typeof this.message.method === 'string' ? this.message.method : undefined;
  }

  get isRequest(): boolean {
    return this.method !== undefined && 'id' in this.message;
  }

  get result(): JsonObject | undefined {
    const result = at(this.reply?.value, 'result');
    return isObject(result) ? result : undefined;
  }

  get error(): unknown {
    return at(this.reply?.value, 'error') ?? undefined;
  }

  get code(): unknown {
    return at(this.error, 'code');
  }

  get status(): number | undefined {
    return this.http?.status;
  }

  /** Completes the sentence "It got …". */
  get outcome(): string {
    const status = this.status && this.status !== 200 ? `HTTP ${this.status}` : '';
    const reply = this.error ? `error ${show(this.code)}` : this.reply ? 'a result' : '';
    const parts = [status, reply].filter(Boolean).join(' with ');
    return parts || `no reply${this.silence ? ` (${this.silence})` : ''}`;
  }
}

/** A line, a body or an event from the server; or one member of a batch. */
export class Heard {
  readonly order = clock++;
  readonly text: string;
  /** `undefined` if the text is not JSON. */
  readonly value: unknown;
  /** Over HTTP, the call whose response carried it. */
  readonly stream: Call | undefined;
  answers?: Call;
  /** `late` came only when the server's input was closed. */
  flaw?: 'encoding' | 'unterminated' | 'late';
  readonly length: number;
  isInBatch = false;

  constructor(text: string, value: unknown, stream?: Call) {
    this.text = clip(text, EXCERPT_LENGTH);
    this.length = text.length;
    this.value = value;
    this.stream = stream;
  }

  get method(): string | undefined {
    const method = at(this.value, 'method');
    return typeof method === 'string' ? method : undefined;
  }

  get id(): unknown {
    return at(this.value, 'id');
  }

  get params(): unknown {
    return at(this.value, 'params');
  }

  get isRequest(): boolean {
    return this.method !== undefined && this.id !== undefined;
  }

  get isResponse(): boolean {
    const { value, flaw } = this;
    if (flaw === 'unterminated' || flaw === 'late') return false;
    return isObject(value) && !this.method && ['id', 'result', 'error'].some((key) => key in value);
  }
}

export type Evidence = Call | Heard;

/** The exchange as a person reads it: `→` to the server, `←` from it. */
export function describeExchange(evidence: Evidence[]): string[] {
  const related = evidence.flatMap((one) =>
    one instanceof Call ? [one, one.reply] : [one, one.answers ?? one.stream],
  );
  return [...new Set(related)]
    .filter((one) => one !== undefined)
    .sort((a, b) => a.order - b.order)
    .flatMap((one) => (one instanceof Call ? describeCall(one) : [`← ${one.text}`]));
}

const TELLING_HEADER = /^(mcp-|origin|host|www-auth|location|x-accel|last-event)/i;

function describeCall({ http, bytes, reply, silence, stderr }: Call): string[] {
  const lines = bytes.length > 0 ? [`→ ${clip(bytes.toString(), EXCERPT_LENGTH)}`] : [];
  if (http) {
    lines.unshift(`→ ${http.method}${describeHeaders(http.headers)}`);
    const type = http.replyHeaders['content-type'] ?? '';
    if (http.status) lines.push(`← ${http.status} ${type}${describeHeaders(http.replyHeaders)}`);
    if (http.body && !reply) lines.push(`← ${clip(http.body, EXCERPT_LENGTH)}`);
  }
  if (!silence || reply) return lines;
  const lastWords = (stderr ?? '').split(/\r?\n/).filter(Boolean).slice(-STDERR_LINES);
  return [...lines, `← (${silence})`, ...lastWords.map((line) => `stderr: ${line}`)];
}

function describeHeaders(headers: HeaderValues | IncomingHttpHeaders): string {
  return Object.entries(headers)
    .filter(([name, value]) => value !== undefined && TELLING_HEADER.test(name))
    .map(([name, value]) => `  ${name}: ${clip(String(value), 300)}`)
    .join('');
}
