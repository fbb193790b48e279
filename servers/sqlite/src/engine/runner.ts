import { type ChildProcess, fork } from 'node:child_process';
import type { Settings } from '../database/open.ts';
import { QueryError } from '../sql/errors.ts';
import {
  ENGINE_FLAG,
  type FromChild,
  type InputOf,
  type Jobs,
  type OutputOf,
  type ToChild,
} from './jobs.ts';

/** The process ended after it was told to commit, so it is not known whether it did. */
export class UnknownOutcome extends QueryError {}

/** A child process that does one job at a time. Killing it is the only way to stop a query. */
export class Runner {
  readonly exited: Promise<void>;
  isAlive = true;
  readonly #child: ChildProcess;
  readonly #timeoutMs: number;
  #isReady = false;
  #isCommitting = false;
  #onMessage: (message: FromChild) => void = () => {};
  #onExit: (cause: string) => void = () => {};

  constructor(settings: Settings) {
    this.#timeoutMs = settings.timeoutMs;
    const args = [ENGINE_FLAG, JSON.stringify(settings), String(process.pid)];
    this.#child = fork(import.meta.filename, args, {
      execArgv: [],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    this.#child.on('message', (message: FromChild) => this.#onMessage(message));
    this.exited = new Promise((resolve) => {
      const end = (cause: string): void => {
        this.isAlive = false;
        this.#onExit(cause);
        resolve();
      };
      this.#child.on('exit', (status, signal) => end(signal ?? `status ${status}`));
      // A message that cannot be sent is followed by an exit. A process that never started is not.
      this.#child.on('error', ({ message }) => this.#child.pid ?? end(message));
    });
  }

  run<Name extends keyof Jobs>(
    job: Name,
    input: InputOf<Name>,
    signal?: AbortSignal,
  ): Promise<OutputOf<Name>> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      let stoppedFor: unknown;
      const stop = (reason: unknown): void => {
        if (this.stop()) stoppedFor ??= reason;
      };
      const cancel = (): void => stop(signal?.reason);
      const start = (): void => {
        const late = `The query was stopped after ${this.#timeoutMs / 1000} s, the server's --timeout.`;
        timer = setTimeout(() => stop(new QueryError(late)), this.#timeoutMs);
        this.#send({ job, input });
      };
      const finish = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancel);
        this.#isCommitting = false;
      };
      this.#onMessage = (message): void => {
        if (!this.isAlive) return;
        if (message === 'ready') {
          this.#isReady = true;
          start();
        } else if (message === 'may I commit?') {
          this.#isCommitting = true;
          this.#send('commit');
        } else {
          finish();
          if ('failure' in message) reject(new QueryError(message.failure));
          else resolve(message.output as OutputOf<Name>);
        }
      };
      this.#onExit = (cause): void => {
        const error = this.#isCommitting
          ? new UnknownOutcome(
              `The process that wrote ended (${cause}) as it committed. Look whether the change is there.`,
            )
          : new QueryError(
              `The process that ran the query ended (${cause}). It may have run out of memory.`,
            );
        finish();
        reject(stoppedFor ?? error);
      };
      signal?.addEventListener('abort', cancel);
      if (this.#isReady) start();
    });
  }

  /** A commit is never cut short, so that a write that is reported as stopped is sure not to be kept. */
  stop(): boolean {
    if (this.#isCommitting) return false;
    this.isAlive = false;
    this.#child.kill('SIGKILL');
    return true;
  }

  #send(message: ToChild): void {
    this.#child.send(message);
  }
}
