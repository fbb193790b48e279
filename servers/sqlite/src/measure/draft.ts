import { chain, numberFrom, type RowSet } from '../catalog/rows.ts';
import type { Database, Settings } from '../database/open.ts';

export const DRAFT = 'draft';
const MIB = 2 ** 20;
/** SQLite allocates no more at once. */
const MAX_MIB = 2000;
/** About what a row takes on the disk, besides its values. */
const ROW_BYTES = 6;

/**
 * A temporary database for the rows that differ, which becomes the change's record. A file that was
 * attached could only be committed along with the change, and the record must be safe before that.
 * So it passes through memory, beside the transaction's own cache.
 */
export class Draft {
  readonly maxBytes: number;
  readonly #database: Database;
  readonly #isWanted: boolean;
  #isAttached = false;
  #tables = 0;
  /** Of the rows that did not fit. */
  #excess = 0;

  constructor(database: Database, { history, maxMemoryMib }: Settings) {
    this.#database = database;
    this.#isWanted = history !== undefined;
    this.maxBytes = Math.min(maxMemoryMib / 2, MAX_MIB) * MIB;
  }

  get bytes(): number {
    return this.#excess + (this.#isAttached ? this.#sizeOf(DRAFT) : 0);
  }

  /** Gives the name of a copy of the rows or, where they will not be recorded, the same row set. */
  keep(fields: string[], rows: RowSet): RowSet {
    if (!this.#isWanted) return rows;
    // The old and new rows of a smaller database fit, whatever was done to it.
    if (2 * this.#sizeOf('main') > this.maxBytes) {
      const sizes = fields.map(
        (field) => `iif(typeof(${field}) IN ('text', 'blob'), octet_length(${field}), 3)`,
      );
      const bytes = numberFrom(
        this.#database,
        `SELECT total(${ROW_BYTES} + ${chain(sizes, '+')}) FROM ${rows}`,
      );
      if (this.bytes + bytes > this.maxBytes) this.#excess += bytes;
      if (this.#excess > 0) return rows;
    }
    const name = this.create(`rows_${this.#tables++}`, fields);
    this.#database.exec(`INSERT INTO ${name} SELECT ${fields} FROM ${rows}`);
    return name;
  }

  /** The table has no key, so that it fills twice as fast. */
  create(table: string, fields: string[]): string {
    if (!this.#isAttached) this.#database.exec(`ATTACH '' AS ${DRAFT}`);
    this.#isAttached = true;
    this.#database.exec(`CREATE TABLE ${DRAFT}.${table} (${fields})`);
    return `${DRAFT}.${table}`;
  }

  serialize(): Buffer {
    return this.#database.serialize({ attached: DRAFT });
  }

  #sizeOf(schema: string): number {
    const pragma = (name: string): number => numberFrom(this.#database, `PRAGMA ${schema}.${name}`);
    return pragma('page_count') * pragma('page_size');
  }
}
