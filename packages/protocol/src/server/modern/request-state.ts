import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { isObject, type JsonObject } from '../../jsonrpc/messages.ts';
import type { Question } from '../../schema/questions.ts';
import { invalidParams } from '../errors.ts';
import type { Unanswered } from '../questions.ts';

const LIFETIME_MS = 15 * 60_000;
const processKey = randomBytes(32);

interface Entry {
  /** The digest of the question: when a question changes, its old answer no longer counts. */
  question: string;
  answer?: unknown;
}

interface State {
  expires: number;
  entries: [key: string, Entry][];
}

export interface Resumption {
  /** All that the state is bound to: the server, the caller, the method and its arguments. */
  subject: unknown;
  stateKey: string | undefined;
  requestState: string | undefined;
  inputResponses: JsonObject | undefined;
}

/** The answers of a modern request. They travel through the client between rounds, signed. */
export class RequestState {
  readonly #resumption: Resumption;
  readonly #fresh: Map<string, unknown>;
  readonly #earlier: Map<string, Entry> | undefined;
  readonly #used = new Map<string, Entry>();

  constructor(resumption: Resumption) {
    const { requestState, inputResponses = {} } = resumption;
    this.#resumption = resumption;
    this.#fresh = new Map(Object.entries(inputResponses));
    this.#earlier = requestState === undefined ? undefined : this.#open(requestState);
  }

  answerTo(key: string, asked: Question): unknown {
    const question = digest(asked);
    const entry = this.#earlier?.get(key);
    // A client may answer ahead of being asked, but only with no state at all.
    if (this.#earlier && entry?.question !== question) return undefined;
    const answer = entry?.answer ?? this.#fresh.get(key);
    this.#used.set(key, { question, answer });
    return answer;
  }

  /** The state for the next round: the answers that were used, and the questions now asked. */
  seal({ questions }: Unanswered): string {
    const entries = new Map(this.#used);
    for (const [key, asked] of questions) entries.set(key, { question: digest(asked) });
    const state: State = { expires: Date.now() + LIFETIME_MS, entries: [...entries] };
    return this.#sign(Buffer.from(JSON.stringify(state)).toString('base64url'));
  }

  #sign(payload: string): string {
    const { stateKey = processKey, subject } = this.#resumption;
    const signature = createHmac('sha256', stateKey).update(digest(subject)).update(payload);
    return `${payload}.${signature.digest('base64url')}`;
  }

  #open(token: string): Map<string, Entry> {
    const [payload = ''] = token.split('.', 1);
    const given = Buffer.from(token);
    const expected = Buffer.from(this.#sign(payload));
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
      throw invalidParams(
        'requestState was altered, or belongs to another request or server. Start again without it.',
      );
    }
    const state: State = JSON.parse(Buffer.from(payload, 'base64url').toString());
    if (state.expires < Date.now()) {
      throw invalidParams('requestState has expired. Start again without it.');
    }
    return new Map(state.entries);
  }
}

/** Members are sorted, since a client may send the same arguments again in another order. */
function digest(value: unknown): string {
  const json = JSON.stringify(value, (_, member: unknown) =>
    isObject(member)
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member,
  );
  return createHash('sha256').update(json).digest('base64url');
}
