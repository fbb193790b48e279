import { type CredentialStore, Credentials } from '@tenon-mcp/protocol/client';
import * as z from 'zod';
import { inConfigFolder, UserFile } from './user-file.ts';

const Stored = z.looseObject({ version: z.literal(1), servers: z.record(z.string(), Credentials) });
type Stored = z.infer<typeof Stored>;

/** The OAuth credentials of each server that the user has signed in to. */
export class TokenFile {
  readonly #file: UserFile<Stored>;

  constructor(path: string = inConfigFolder('tokens.json')) {
    this.#file = new UserFile<Stored>(path, 'tokens', Stored, { version: 1, servers: {} });
  }

  storeFor(url: string | URL): CredentialStore {
    return {
      load: (): Credentials | undefined => this.#file.read().servers[keyOf(url)],
      save: (credentials): void =>
        this.#file.change(({ servers }) => ({
          servers: { ...servers, [keyOf(url)]: credentials },
        })),
    };
  }

  /** Whether there was anything to forget. */
  forget(url: string | URL): boolean {
    const { [keyOf(url)]: forgotten, ...servers } = this.#file.read().servers;
    if (forgotten) this.#file.change(() => ({ servers }));
    return forgotten !== undefined;
  }
}

function keyOf(url: string | URL): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}
