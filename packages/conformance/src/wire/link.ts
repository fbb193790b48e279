import type { Call, Heard } from './transcript.ts';

export interface CommandTarget {
  command: string;
  args?: string[];
  cwd?: string;
  /** Laid over the harness's own environment. `undefined` takes a variable away. */
  env?: Record<string, string | undefined>;
}

export interface UrlTarget {
  url: string;
  headers?: Record<string, string>;
}

export type Target = CommandTarget | UrlTarget;

export const MAX_MESSAGE_BYTES = 64 * 2 ** 20;

/** Where a link delivers what it reads. */
export interface Listener {
  hear(text: string, stream?: Call, flaw?: Heard['flaw']): void;
  /** Counts bytes as they come, before they are cut into messages. */
  count(bytes: number): void;
  /** The server sent more than the harness will hold. */
  overflow(): void;
  /** Something that may be waited for has happened. */
  changed(): void;
}

/** Carries bytes to a server and back, and judges nothing. */
export interface Link {
  /** Why nothing more can come, once that is so. */
  readonly ended: string | undefined;
  send(call: Call): void;
  close(): Promise<void>;
}
