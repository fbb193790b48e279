import { createHash } from 'node:crypto';
import type { Query } from '../database/reader.ts';
import type { Stake } from '../database/stake.ts';

const MAX_KEPT = 1000;

/** The writes that were put to a user and not agreed to yet, each with what the user was last told. */
export class OpenQuestions {
  readonly #open = new Map<string, Stake>();

  get(question: string): Stake | undefined {
    return this.#open.get(question);
  }

  keep(question: string, stake: Stake): void {
    this.forget(question);
    this.#open.set(question, stake);
    const [oldest] = this.#open.keys();
    if (this.#open.size > MAX_KEPT) this.forget(oldest as string);
  }

  forget(question: string): void {
    this.#open.delete(question);
  }
}

export function questionKey(principal: string | undefined, { query, params }: Query): string {
  return createHash('sha256')
    .update(JSON.stringify([principal, query, params]))
    .digest('base64');
}
