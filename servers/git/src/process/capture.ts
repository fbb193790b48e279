const NEWLINE = 0x0a;

/** Keeps a window of a stream: it skips some lines, then holds up to some bytes. */
export class Capture {
  isCut = false;
  readonly #chunks: Buffer[] = [];
  #linesToSkip: number;
  #room: number;

  constructor(maxBytes: number, linesToSkip = 0) {
    this.#room = maxBytes;
    this.#linesToSkip = linesToSkip;
  }

  add(chunk: Buffer): void {
    let start = 0;
    for (; this.#linesToSkip > 0; this.#linesToSkip--) {
      start = chunk.indexOf(NEWLINE, start) + 1;
      if (start === 0) return;
    }
    this.isCut ||= chunk.length - start > this.#room;
    const kept = chunk.subarray(start, start + this.#room);
    this.#room -= kept.length;
    if (kept.length > 0) this.#chunks.push(kept);
  }

  get bytes(): Buffer {
    return Buffer.concat(this.#chunks);
  }
}
