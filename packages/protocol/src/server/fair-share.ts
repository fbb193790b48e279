/**
 * Counts something that principals hold. None gets more once it holds as much as is still free of
 * twice the limit. So one alone reaches the limit, and each further one finds room.
 */
export class FairShare {
  readonly #limit: number;
  readonly #held = new Map<string | undefined, number>();
  #total = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  heldBy(principal: string | undefined): number {
    return this.#held.get(principal) ?? 0;
  }

  hasRoomFor(principal: string | undefined): boolean {
    return this.heldBy(principal) < 2 * this.#limit - this.#total;
  }

  /** A negative amount gives back. */
  add(principal: string | undefined, amount: number): void {
    const held = this.heldBy(principal) + amount;
    this.#total += amount;
    if (held > 0) this.#held.set(principal, held);
    else this.#held.delete(principal);
  }

  /** Why a principal has no room. `unit` names what is counted. */
  explain(unit: string): string {
    return `This caller has its share: at most ${Math.ceil(this.#limit)} ${unit}, and fewer while others are busy.`;
  }
}
