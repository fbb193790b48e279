import { isObject, type JsonObject } from './messages.ts';

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const MAX_KEPT_BYTES = 4096;

/**
 * Skims JSON in constant memory, keeping only its top level. That is enough to refuse a message
 * that is too large or too deep to parse under its own id, so that its sender does not wait.
 */
export class Outline {
  deepest = 0;
  /** Each opening bracket and each comma counts as one. */
  values = 0;
  #depth = 0;
  #inString = false;
  #escaped = false;
  readonly #kept: number[] = [];

  add(bytes: Uint8Array): this {
    for (let index = 0; index < bytes.length; index++) {
      const byte = bytes[index] as number;
      const depthBefore = this.#depth;
      this.#step(byte);
      const atTop = depthBefore <= 1 || this.#depth <= 1;
      if (atTop && this.#kept.length < MAX_KEPT_BYTES) this.#kept.push(byte);
    }
    return this;
  }

  /** The top-level members, with nested values emptied; none if they do not parse. */
  members(): JsonObject {
    try {
      const value: unknown = JSON.parse(new TextDecoder().decode(Uint8Array.from(this.#kept)));
      return isObject(value) ? value : {};
    } catch {
      return {};
    }
  }

  #step(byte: number): void {
    if (this.#escaped) this.#escaped = false;
    else if (byte === QUOTE) this.#inString = !this.#inString;
    else if (this.#inString) this.#escaped = byte === BACKSLASH;
    else if (byte === COMMA) this.values++;
    else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) this.#depth--;
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      this.values++;
      this.deepest = Math.max(this.deepest, ++this.#depth);
    }
  }
}
