import type { Loss } from '../database/losses.ts';
import type { Query, Reader } from '../database/reader.ts';
import type { Write, Written } from '../database/write.ts';

export const ENGINE_FLAG = '--tenon-engine';

/** What a child process can be asked to do. */
export interface Jobs extends Pick<Reader, keyof Reader> {
  rehearse(query: Query): Promise<Loss[]>;
  write(write: Write): Promise<Written>;
  recover(nothing: object): void;
}

export type InputOf<Name extends keyof Jobs> = Parameters<Jobs[Name]>[0];
export type OutputOf<Name extends keyof Jobs> = Awaited<ReturnType<Jobs[Name]>>;

export type ToChild = { job: keyof Jobs; input: unknown } | 'commit';
export type FromChild = 'ready' | 'may I commit?' | { output: unknown } | { failure: string };
