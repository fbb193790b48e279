import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { FileError } from '@tenon-mcp/protocol/roots';
import pLimit from 'p-limit';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Assignment, Outcome, Search } from './worker.ts';

const STUCK_SECONDS = 5;
const IDLE_MS = 60_000;

const fewAtATime = pLimit(4);
const idle = new Set<SearchThread>();

/**
 * Searches run on threads of their own. A regular expression, a glob or a .gitignore can backtrack
 * for ever, and only ending its thread stops that.
 */
export function runSearch(
  { policy }: Sandbox,
  search: Search,
  signal: AbortSignal,
): Promise<string | string[]> {
  return fewAtATime(async () => {
    signal.throwIfAborted();
    const [thread = new SearchThread()] = idle;
    const outcome = await thread.carryOut({ search, policy }, signal);
    if ('failure' in outcome) throw new FileError(outcome.failure);
    return outcome.reply;
  });
}

class SearchThread {
  readonly #pulse = new Int32Array(new SharedArrayBuffer(4));
  readonly #worker = new Worker(import.meta.filename, { workerData: this.#pulse });
  #retirement: NodeJS.Timeout | undefined;

  async carryOut(assignment: Assignment, signal: AbortSignal): Promise<Outcome> {
    idle.delete(this);
    clearTimeout(this.#retirement);
    const stop = new AbortController();
    const cancel = (): void => stop.abort(signal.reason);
    signal.addEventListener('abort', cancel);
    const watchdog = this.#watchPulse(stop);
    try {
      this.#worker.postMessage(assignment);
      const [outcome] = await once(this.#worker, 'message', { signal: stop.signal });
      idle.add(this);
      this.#retirement = setTimeout(() => this.#end(), IDLE_MS).unref();
      return outcome;
    } catch (error) {
      this.#end();
      throw stop.signal.reason ?? error;
    } finally {
      clearInterval(watchdog);
      signal.removeEventListener('abort', cancel);
    }
  }

  #watchPulse(stop: AbortController): NodeJS.Timeout {
    let last = Atomics.load(this.#pulse, 0);
    let stillFor = 0;
    return setInterval(() => {
      const now = Atomics.load(this.#pulse, 0);
      stillFor = now === last ? stillFor + 1 : 0;
      last = now;
      if (stillFor < STUCK_SECONDS) return;
      const reason = `The search timed out: it made no progress for ${STUCK_SECONDS} s.`;
      stop.abort(
        new FileError(
          `${reason} Repetition in a pattern can do that, above all on very long lines. Simplify it, or narrow the path.`,
        ),
      );
    }, 1000);
  }

  #end(): void {
    idle.delete(this);
    void this.#worker.terminate();
  }
}
