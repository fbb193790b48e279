import type { Settings } from '../database/open.ts';
import { QueryError } from '../sql/errors.ts';
import { Runner } from './runner.ts';

/** How long a process beyond the first is kept with nothing to do. */
const SPARE_MS = 30_000;

/** Up to `size` runners, started when they are needed. Those who find none free wait in turn. */
export class Pool {
  readonly #settings: Settings;
  readonly #all = new Set<Runner>();
  readonly #waiting: (() => void)[] = [];
  readonly #spareTimer = setTimeout(() => this.#stopSpares(), SPARE_MS).unref();
  #idle: Runner[] = [];
  #places: number;
  #isClosed = false;

  constructor(settings: Settings, size: number) {
    this.#settings = settings;
    this.#places = size;
  }

  async use<Result>(
    work: (runner: Runner) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    if (this.#places > 0) this.#places--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    let runner: Runner | undefined;
    try {
      signal?.throwIfAborted();
      if (this.#isClosed) throw new QueryError('The server is stopping.');
      this.#idle = this.#idle.filter(({ isAlive }) => isAlive);
      runner = this.#idle.pop() ?? this.#start();
      return await work(runner);
    } finally {
      if (runner?.isAlive) this.#idle.push(runner);
      if (this.#isClosed) runner?.stop();
      if (this.#idle.length > 1) this.#spareTimer.refresh();
      const next = this.#waiting.shift();
      if (next) next();
      else this.#places++;
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const runner of this.#all) runner.stop();
    await Promise.all([...this.#all].map(({ exited }) => exited));
  }

  #start(): Runner {
    const runner = new Runner(this.#settings);
    this.#all.add(runner);
    void runner.exited.then(() => this.#all.delete(runner));
    return runner;
  }

  #stopSpares(): void {
    for (const runner of this.#idle.splice(1)) runner.stop();
  }
}
