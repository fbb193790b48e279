import { createInterface, type Interface } from 'node:readline';
import { plain } from '../text.ts';

export function print(text: string): void {
  console.log(plain(text));
}

/** For all that is not the command's data. */
export function say(text: string): void {
  console.error(plain(text));
}

/** The user's side of a terminal, or the lines that are piped in its place. */
export class Terminal {
  onInterrupt: () => void = () => process.exit(130);
  #input: Interface | undefined;
  readonly #lines: string[] = [];
  #hasEnded = false;
  #wake = (): void => {};
  #lastDialogue: Promise<unknown> = Promise.resolve();

  /** `undefined` at the end of the input, or once `signal` aborts. */
  async ask(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
    const input = this.#open();
    if (signal?.aborted) return undefined;
    // What was typed before a question was shown is no answer to it.
    if (process.stdin.isTTY) this.#lines.length = 0;
    if (this.#hasEnded) process.stderr.write(plain(prompt));
    else {
      input.setPrompt(plain(prompt));
      input.prompt();
    }
    const wake = (): void => this.#wake();
    signal?.addEventListener('abort', wake);
    while (this.#lines.length === 0 && !this.#hasEnded && !signal?.aborted) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    signal?.removeEventListener('abort', wake);
    const line = signal?.aborted ? undefined : this.#lines.shift();
    if (line === undefined || !process.stdin.isTTY) process.stderr.write('\n');
    return line;
  }

  async confirm(prompt: string, signal?: AbortSignal): Promise<boolean> {
    return /^y(es)?$/i.test((await this.ask(`${prompt} [y/N] `, signal))?.trim() ?? '');
  }

  /** Calls that run side by side take turns to talk to the user. */
  dialogue<Result>(talk: () => Promise<Result>): Promise<Result> {
    const result = this.#lastDialogue.then(talk);
    this.#lastDialogue = result.catch(() => {});
    return result;
  }

  close(): void {
    this.#input?.close();
  }

  #open(): Interface {
    this.#input ??= createInterface({
      input: process.stdin,
      output: process.stderr,
      terminal: Boolean(process.stdin.isTTY && process.stderr.isTTY),
    })
      .on('line', (line) => {
        this.#lines.push(line);
        this.#wake();
      })
      .on('close', () => {
        this.#hasEnded = true;
        this.#wake();
      })
      .on('SIGINT', () => this.onInterrupt());
    return this.#input;
  }
}
