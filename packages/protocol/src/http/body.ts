import { type HttpCall, Refusal, unavailable } from './call.ts';

const STALL_MS = 10_000;
export const BODY_DEADLINE_MS = 60_000;
const MAX_HELD_BYTES = 512 * 1024 * 1024;

/** Reads request bodies within limits of size and time, and of the bytes held for all of them. */
export class BodyReader {
  readonly #maxBytes: number;
  #held = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** The bytes count as held until the call closes. */
  read(call: HttpCall): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (Number(call.header('content-length')) > this.#maxBytes) throw this.#tooLarge();
      const deadline = Date.now() + BODY_DEADLINE_MS;
      let chunks: Uint8Array[] | undefined = [];
      let size = 0;
      const finish = (outcome: Uint8Array | (() => Refusal)): void => {
        if (!chunks) return;
        chunks = undefined;
        clearTimeout(stall);
        if (typeof outcome === 'function') reject(outcome());
        else resolve(outcome);
      };
      // Without `unref`, Node would make and drop its list of such timers for each request.
      const stall = setTimeout(finish, STALL_MS, tooSlow).unref();
      void call.closed.then(() => {
        this.#held -= size;
        finish(tooSlow);
      });
      call.pipeBody({
        write: (chunk): void => {
          if (!chunks) return;
          chunks.push(chunk);
          size += chunk.length;
          this.#held += chunk.length;
          stall.refresh();
          if (size > this.#maxBytes) finish(() => this.#tooLarge());
          else if (Date.now() > deadline) finish(tooSlow);
          else if (this.#held > MAX_HELD_BYTES)
            finish(() => unavailable('Too much is being sent.'));
        },
        end: (): void =>
          finish(chunks?.length === 1 ? (chunks[0] as Uint8Array) : Buffer.concat(chunks ?? [])),
      });
    });
  }

  #tooLarge(): Refusal {
    return new Refusal(413, `The message is over the limit of ${this.#maxBytes} bytes.`);
  }
}

function tooSlow(): Refusal {
  const limits = `${BODY_DEADLINE_MS / 1000} s, with no pause of ${STALL_MS / 1000} s`;
  return new Refusal(408, `The body must arrive within ${limits}.`, { connection: 'close' });
}
