import { createHash } from 'node:crypto';
import { quoteName } from '../sql/tokens.ts';
import { describeLosses, type Loss } from './losses.ts';
import type { Database } from './open.ts';
import { columnsOf } from './schema.ts';

/** New rows come last, so these show a row that has taken the place of another. */
const COMPARED_ROWS = 10_000;
/** A longer value is compared by its length, which SQLite knows without reading it. */
const COMPARED_BYTES = 1000;

/** What a script would destroy in the data as it was at one moment. A confirmation holds for this alone. */
export interface Stake {
  /** Completes "This would …". Empty if nothing would be lost. */
  description: string;
  /** The objects that its losses name. */
  names: string[];
  digest: string;
}

/** `contents` is what `digestContents` gave for the data without the script's changes. */
export function stakeOf(losses: Loss[], contents: string[]): Stake {
  return {
    description: describeLosses(losses),
    names: namesIn(losses),
    digest: createHash('sha256')
      .update(JSON.stringify([losses, contents]))
      .digest('hex'),
  };
}

export function namesIn(losses: Loss[]): string[] {
  return [...new Set(losses.map(({ name }) => name))];
}

export function digestContents(database: Database, names: string[]): string[] {
  return names.map((name) => {
    const hash = createHash('sha256');
    const objects = database
      .prepare<[string], { sql: string; isTable: number }>(
        `SELECT sql, type = 'table' AND rootpage > 0 AS isTable FROM main.sqlite_schema
        WHERE name = ? COLLATE NOCASE`,
      )
      .all(name);
    hash.update(JSON.stringify(objects));
    if (objects.some(({ isTable }) => isTable))
      for (const row of lastRows(database, name)) hash.update(`${row}\n`);
    return hash.digest('hex');
  });
}

/** How many rows a table has, and then the last of them as text. */
function* lastRows(database: Database, name: string): Generator<unknown> {
  const table = `main.${quoteName(name)}`;
  const rows = database.prepare(`SELECT count(*) FROM ${table}`).pluck().get() as number;
  yield rows;
  const values = columnsOf(database, name)
    .filter(({ hidden }) => !hidden)
    .map((column) => quoteName(column.name))
    .map((it) => `quote(iif(octet_length(${it}) > ${COMPARED_BYTES}, octet_length(${it}), ${it}))`);
  yield* database
    .prepare(`SELECT ${values} FROM ${table} NOT INDEXED LIMIT -1 OFFSET ${rows - COMPARED_ROWS}`)
    .raw()
    .iterate();
}
