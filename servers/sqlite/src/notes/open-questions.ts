import { createHash } from 'node:crypto';

const KEPT_MS = 15 * 60_000;
const MAX_KEPT = 1000;

/**
 * A question that has changed is asked again, and in a live database the counts in one never stop
 * changing. So a question keeps its first wording until it is answered.
 */
export class OpenQuestions {
  readonly #open = new Map<string, { wording: string; expiry: number }>();

  keep(key: string, wording: string): string {
    const id = digest(key);
    const known = this.#open.get(id);
    if (known && known.expiry > Date.now()) return known.wording;
    if (this.#open.size >= MAX_KEPT) this.#open.clear();
    this.#open.set(id, { wording, expiry: Date.now() + KEPT_MS });
    return wording;
  }

  forget(key: string): void {
    this.#open.delete(digest(key));
  }
}

function digest(key: string): string {
  return createHash('sha256').update(key).digest('base64');
}
