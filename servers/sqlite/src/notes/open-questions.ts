import { createHash } from 'node:crypto';
import type { Query } from '../database/reader.ts';
import { overlaps, type Stake } from '../measure/stake.ts';

const MAX_KEPT = 1000;

/** A write of one principal's. */
export interface Question {
  principal: string | undefined;
  key: string;
}

/** The writes that were put to a user and not agreed to yet, each with what the user was last told. */
export class OpenQuestions {
  readonly #open = new Map<string, { principal: string | undefined; stake: Stake }>();

  get({ key }: Question): Stake | undefined {
    return this.#open.get(key)?.stake;
  }

  allOf(principal: string | undefined): Stake[] {
    return [...this.#open.values()]
      .filter((it) => it.principal === principal)
      .map((it) => it.stake);
  }

  keep({ principal, key }: Question, stake: Stake): void {
    this.#open.delete(key);
    this.#open.set(key, { principal, stake });
    const [oldest] = this.#open.keys();
    if (this.#open.size > MAX_KEPT) this.#open.delete(oldest as string);
  }

  /** A write that was confirmed also settles the refusals about the tables that it `swept`. */
  settle({ principal, key }: Question, swept: string[]): void {
    this.#open.delete(key);
    for (const [other, question] of swept.length > 0 ? this.#open : [])
      if (question.principal === principal && overlaps(question.stake.names, swept))
        this.#open.delete(other);
  }
}

export function questionOf(principal: string | undefined, { query, params }: Query): Question {
  const key = createHash('sha256')
    .update(JSON.stringify([principal, query, params]))
    .digest('base64');
  return { principal, key };
}
