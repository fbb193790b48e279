const SHORTEST_MS = 1500;
const MARGIN = 10;

/** How long to wait. Once a server has kept silent for the whole time-out, it gets less. */
export class Patience {
  readonly fullMs: number;
  /** Aborts when the whole run is out of time. */
  readonly signal: AbortSignal;
  #slowestMs = 0;
  #isWorn = false;

  constructor(fullMs: number, signal: AbortSignal) {
    this.fullMs = fullMs;
    this.signal = signal;
  }

  /** For the first reply of a process, which may have to be downloaded. */
  get startMs(): number {
    return this.fullMs * 2;
  }

  get ms(): number {
    if (!this.#isWorn) return this.fullMs;
    return Math.min(this.fullMs, Math.max(SHORTEST_MS, this.#slowestMs * MARGIN));
  }

  answeredIn(ms: number): void {
    this.#slowestMs = Math.max(this.#slowestMs, ms);
  }

  ranOut(): void {
    this.#isWorn = true;
  }
}
