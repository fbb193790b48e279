import { existsSync } from 'node:fs';
import { recover, type Settings } from '../database/open.ts';
import type { Query, Reader } from '../database/reader.ts';
import type { Stake } from '../database/stake.ts';
import type { Unapproved, Write } from '../database/write.ts';
import { QueryError } from '../sql/errors.ts';
import type { InputOf, OutputOf } from './jobs.ts';
import { Pool } from './pool.ts';
import { UnknownOutcome } from './runner.ts';
import { type Caller, Turns } from './turns.ts';

const MAX_READERS = 8;
const RESERVED_READERS = 2;

/** The database, as the server's own process sees it: one writer and a few readers, all children. */
export class Engine {
  readonly #settings: Settings;
  readonly #readers: Pool;
  readonly #writer: Pool;
  readonly #onSchemaChange: (tables: string[]) => void;

  constructor(settings: Settings, onSchemaChange: (tables: string[]) => void) {
    this.#settings = settings;
    this.#readers = new Pool(settings, new Turns(MAX_READERS, RESERVED_READERS));
    this.#writer = new Pool(settings, new Turns(1, 0));
    this.#onSchemaChange = onSchemaChange;
  }

  get exists(): boolean {
    return existsSync(this.#settings.path);
  }

  read<Name extends keyof Reader>(
    job: Name,
    input: InputOf<Name>,
    caller: Caller,
  ): Promise<OutputOf<Name>> {
    return this.#readers.use((runner) => runner.run(job, input, caller.signal), caller);
  }

  rehearse(query: Query, caller: Caller): Promise<Stake> {
    return this.#onWriter('rehearse', query, caller);
  }

  /** Gives the reply, unless the write needs another approval than it has. */
  async write(write: Write, caller: Caller): Promise<string | Unapproved> {
    const outcome = await this.#onWriter('write', write, caller);
    if (outcome === 'needs the file') return this.write({ ...write, makesFile: true }, caller);
    if ('stake' in outcome) return outcome;
    if (outcome.changedTables.length > 0) this.#onSchemaChange(outcome.changedTables);
    return outcome.reply;
  }

  async close(): Promise<void> {
    await Promise.all([this.#readers.close(), this.#writer.close()]);
    if (
      this.#settings.readOnly ||
      !['-journal', '-wal'].some((end) => existsSync(this.#settings.path + end))
    )
      return;
    try {
      // The last connection to close folds these into the file, which can then be copied alone.
      recover(this.#settings);
    } catch (error) {
      console.error(`The journal stays beside the database: ${(error as Error).message}`);
    }
  }

  #onWriter<Name extends 'rehearse' | 'write'>(
    job: Name,
    input: InputOf<Name>,
    caller: Caller,
  ): Promise<OutputOf<Name>> {
    return this.#writer.use<OutputOf<Name>>(async (runner): Promise<OutputOf<Name>> => {
      try {
        return await runner.run(job, input, caller.signal);
      } catch (error) {
        // What a killed writer left in the file is undone now, not when it is next opened.
        if (!runner.isAlive)
          this.#writer.use((next) => next.run('recover', {}), {}).catch(() => {});
        if (!(error instanceof QueryError) || error instanceof UnknownOutcome) throw error;
        throw new QueryError(`${error.message.replace(/[^.?;]$/, '$&.')} Nothing was changed.`);
      }
    }, caller);
  }
}
