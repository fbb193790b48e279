import type { Settings } from '../database/open.ts';
import { QueryError } from '../sql/errors.ts';
import { Runner } from './runner.ts';
import type { Caller, Turns } from './turns.ts';

/** How long a process beyond the first is kept with nothing to do. */
const SPARE_MS = 30_000;

/** A runner for each place of `turns`, started when it is needed. */
export class Pool {
  readonly #settings: Settings;
  readonly #all = new Set<Runner>();
  readonly #turns: Turns;
  readonly #spareTimer = setTimeout(() => this.#stopSpares(), SPARE_MS).unref();
  #idle: Runner[] = [];
  #isClosed = false;

  constructor(settings: Settings, turns: Turns) {
    this.#settings = settings;
    this.#turns = turns;
  }

  async use<Result>(work: (runner: Runner) => Promise<Result>, caller: Caller): Promise<Result> {
    const turn = this.#turns.enter(caller);
    if (turn) await turn;
    let runner: Runner | undefined;
    try {
      caller.signal?.throwIfAborted();
      if (this.#isClosed) throw new QueryError('The server is stopping.');
      this.#idle = this.#idle.filter(({ isAlive }) => isAlive);
      runner = this.#idle.pop() ?? this.#start();
      return await work(runner);
    } finally {
      if (runner?.isAlive) this.#idle.push(runner);
      if (this.#isClosed) runner?.stop();
      if (this.#idle.length > 1) this.#spareTimer.refresh();
      this.#turns.leave(caller);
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
