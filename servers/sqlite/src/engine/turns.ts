import type { Context } from '@tenon-mcp/protocol';

export type Caller = Partial<Pick<Context, 'principal' | 'signal'>>;
type Principal = Caller['principal'];

/** Shares a number of places among principals. Those who wait take turns, however long their queues. */
export class Turns {
  readonly #reserved: number;
  readonly #held = new Map<Principal, number>();
  /** The principal whose turn is next comes first. */
  readonly #queues = new Map<Principal, Set<() => void>>();
  #free: number;

  /** The last `reserved` places go only to principals who hold none. */
  constructor(places: number, reserved: number) {
    this.#free = places;
    this.#reserved = reserved;
  }

  /** Nothing if the caller has a place at once. Whoever gets one must leave it. */
  enter({ principal, signal }: Caller): Promise<void> | undefined {
    signal?.throwIfAborted();
    if (this.#take(principal)) return undefined;
    return new Promise((resolve, reject) => {
      const queue = this.#queues.get(principal) ?? new Set();
      const dequeue = (): void => {
        signal?.removeEventListener('abort', cancel);
        queue.delete(admit);
        if (queue.size === 0) this.#queues.delete(principal);
      };
      const admit = (): void => resolve(dequeue());
      const cancel = (): void => {
        dequeue();
        reject(signal?.reason);
      };
      signal?.addEventListener('abort', cancel);
      this.#queues.set(principal, queue.add(admit));
    });
  }

  leave({ principal }: Caller): void {
    this.#free++;
    const held = (this.#held.get(principal) as number) - 1;
    if (held > 0) this.#held.set(principal, held);
    else this.#held.delete(principal);
    const own = this.#queues.get(principal);
    this.#queues.delete(principal);
    if (own) this.#queues.set(principal, own);
    for (const [waiting, [admit]] of this.#queues) if (this.#take(waiting)) admit?.();
  }

  #take(principal: Principal): boolean {
    const held = this.#held.get(principal) ?? 0;
    // Where callers have no names, there is nobody to keep a place for.
    if (this.#free <= (held > 0 && principal !== undefined ? this.#reserved : 0)) return false;
    this.#free--;
    this.#held.set(principal, held + 1);
    return true;
  }
}
