import { existsSync } from 'node:fs';
import type { Loss } from '../database/losses.ts';
import { recover, type Settings } from '../database/open.ts';
import type { Query, Reader } from '../database/reader.ts';
import type { Write } from '../database/write.ts';
import { QueryError } from '../sql/errors.ts';
import type { InputOf, OutputOf } from './jobs.ts';
import { Pool } from './pool.ts';
import { UnknownOutcome } from './runner.ts';

const MAX_READERS = 8;

/** The database, as the server's own process sees it: one writer and a few readers, all children. */
export class Engine {
  readonly #settings: Settings;
  readonly #readers: Pool;
  readonly #writer: Pool;
  readonly #onSchemaChange: (tables: string[]) => void;

  constructor(settings: Settings, onSchemaChange: (tables: string[]) => void) {
    this.#settings = settings;
    this.#readers = new Pool(settings, MAX_READERS);
    this.#writer = new Pool(settings, 1);
    this.#onSchemaChange = onSchemaChange;
  }

  read<Name extends keyof Reader>(
    job: Name,
    input: InputOf<Name>,
    signal?: AbortSignal,
  ): Promise<OutputOf<Name>> {
    return this.#readers.use((runner) => runner.run(job, input, signal), signal);
  }

  rehearse(query: Query, signal: AbortSignal): Promise<Loss[]> {
    return this.#onWriter('rehearse', query, signal);
  }

  async write(write: Write, signal: AbortSignal): Promise<string> {
    const { reply, changedTables } = await this.#onWriter('write', write, signal);
    if (changedTables.length > 0) this.#onSchemaChange(changedTables);
    return reply;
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
    signal: AbortSignal,
  ): Promise<OutputOf<Name>> {
    return this.#writer.use<OutputOf<Name>>(async (runner): Promise<OutputOf<Name>> => {
      try {
        return await runner.run(job, input, signal);
      } catch (error) {
        // What a killed writer left in the file is undone now, not when it is next opened.
        if (!runner.isAlive) this.#writer.use((next) => next.run('recover', {})).catch(() => {});
        if (!(error instanceof QueryError) || error instanceof UnknownOutcome) throw error;
        throw new QueryError(`${error.message.replace(/[^.?;]$/, '$&.')} Nothing was changed.`);
      }
    }, signal);
  }
}
