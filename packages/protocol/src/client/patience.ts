/** The longest delay that `setTimeout` honours. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** The time-outs of one request: one for silence, and one for the whole. */
export class Patience {
  readonly #silenceMs: number;
  readonly #maxMs: number;
  readonly #onOver: (reason: string) => void;
  readonly #startedAt = performance.now();
  #timer: NodeJS.Timeout | undefined;

  constructor(silenceMs: number, maxMs: number, onOver: (reason: string) => void) {
    this.#silenceMs = silenceMs;
    this.#maxMs = maxMs;
    this.#onOver = onOver;
  }

  /** The server has shown life, or it is the server's turn again. */
  restart(): void {
    this.stop();
    const left = this.#maxMs - (performance.now() - this.#startedAt);
    const [delay, reason] =
      left < this.#silenceMs
        ? [left, `did not finish within ${this.#maxMs / 1000} s`]
        : [this.#silenceMs, `got no answer within ${this.#silenceMs / 1000} s`];
    if (delay <= MAX_DELAY_MS) this.#timer = setTimeout(this.#onOver, Math.max(delay, 0), reason);
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
