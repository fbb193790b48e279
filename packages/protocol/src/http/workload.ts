import { unavailable } from './call.ts';

export const MAX_RUNNING_REQUESTS = 1024;

/** Counts the open HTTP calls, for draining, and caps the requests that run for all clients. */
export class Workload {
  #calls = 0;
  #requests = 0;
  #onCleared: (() => void) | undefined;

  begin(): void {
    this.#calls++;
  }

  end(): void {
    if (--this.#calls === 0) this.#onCleared?.();
  }

  async run(requests: number, work: () => Promise<void>): Promise<void> {
    if (requests > 0 && this.#requests >= MAX_RUNNING_REQUESTS) {
      throw unavailable(
        `The server is at its limit of ${MAX_RUNNING_REQUESTS} requests in flight.`,
      );
    }
    this.#requests += requests;
    try {
      await work();
    } finally {
      this.#requests -= requests;
    }
  }

  /** Resolves when no call is open, or when the time is up. */
  cleared(withinMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, withinMs);
      this.#onCleared = (): void => resolve(clearTimeout(timer));
      if (this.#calls === 0) this.#onCleared();
    });
  }
}
