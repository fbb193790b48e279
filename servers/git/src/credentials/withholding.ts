import { posix } from 'node:path';
import { inBatches } from '../process/batches.ts';
import { INERT_DIFF, LEAVE_INDEX, nameIn, PATCH_FLAGS } from '../reading/patches.ts';
import type { Repository } from '../repository/repository.ts';
import { type Credentials, isUnder } from './credentials.ts';

/** A patch that holds both sides of each file whole. */
const WHOLE_FILES = [...PATCH_FLAGS, '--unified=99999999', '--text', '--no-renames'];
/** Paths would otherwise prune commits that the call shows. */
const EVERY_COMMIT = ['--full-history', '--sparse', '--format='];

interface Source {
  /** The git command whose patch has every version of a file that the call could show. */
  command?: string[];
  /** Git names files from each of these, where it is given a tree. */
  folders?: string[];
}

/** Which files one patch or search leaves out. Paths are as git names them. */
export class Withholding {
  readonly #repository: Repository;
  readonly #credentials: Credentials;
  readonly #source: Source;
  /** What was found in each file that only sometimes holds a secret. A folder is absent. */
  readonly #verdicts = new Map<string, 'secret' | 'ordinary' | 'absent'>();
  #agreed: string[] = [];

  constructor(repository: Repository, credentials: Credentials, source: Source) {
    this.#repository = repository;
    this.#credentials = credentials;
    this.#source = source;
  }

  /** Requires consent for the credential files among `named`, which are then not left out. */
  async admit(named: string[]): Promise<void> {
    await this.inspect(named);
    const agreed = named
      .filter((path) => path !== '.' && (this.#verdicts.get(path) ?? 'secret') === 'secret')
      .flatMap((path) => this.#placesOf(path));
    this.#credentials.require('read', agreed);
    this.#agreed = agreed;
  }

  /** A file such as `.npmrc` is left out until `inspect` has found it ordinary. */
  covers(path: string): boolean {
    return (
      this.#verdicts.get(path) !== 'ordinary' &&
      this.#placesOf(path).some((place) => !isUnder(place, this.#agreed))
    );
  }

  /** Reads those of `paths` whose name leaves it open. Says whether any proved ordinary. */
  async inspect(paths: string[]): Promise<boolean> {
    const [name, ...rest] = this.#source.command ?? [];
    if (!name) return false;
    const open = [...new Set(paths)].filter(
      (path) => !this.#verdicts.has(path) && this.covers(path) && !this.#isSecret(path, ''),
    );
    for (const batch of inBatches(open)) {
      const pathspecs = batch.flatMap((path) => [
        `:(literal)${path}`,
        `:(exclude,literal)${path}/`,
      ]);
      const { text, status, isCut } = await this.#repository.readFiles(
        [name, ...INERT_DIFF, ...rest, ...WHOLE_FILES, ...EVERY_COMMIT, '--', ...pathspecs],
        { config: LEAVE_INDEX, mayFail: true },
      );
      const patches = new Map<string | undefined, string>();
      for (const patch of text.split(/(?<=\n)(?=diff --)/)) {
        const path = nameIn(patch.slice(0, patch.indexOf('\n') + 1));
        patches.set(path, (patches.get(path) ?? '') + patch);
      }
      for (const path of batch) {
        const own = patches.get(path);
        const isSecret = status !== 0 || isCut || this.#isSecret(path, own ?? '');
        this.#verdicts.set(path, isSecret ? 'secret' : own ? 'ordinary' : 'absent');
      }
    }
    return open.some((path) => !this.covers(path));
  }

  #isSecret(path: string, content: string): boolean {
    return this.#placesOf(path).some((place) => this.#credentials.includes(place, () => content));
  }

  /** The paths from the top, of those that `path` may stand for, at which a credential file could be. */
  #placesOf(path: string): string[] {
    return (this.#source.folders ?? [''])
      .map((folder) => posix.join(folder, path))
      .filter((place) => this.#credentials.includes(place));
  }
}
