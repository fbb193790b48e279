import type Sqlite from 'better-sqlite3';
import { QueryError } from '../sql/errors.ts';
import { CHANGES_ROWS } from '../sql/script.ts';
import { COUNTER_FUNCTIONS, namedAfter, type Statement } from '../sql/statements.ts';
import type { Changes } from './losses.ts';
import type { Database } from './open.ts';

interface Reading {
  own: bigint;
  total: bigint;
  rowid: bigint;
}

function nothingToReport(name: string): QueryError {
  const [earlier, member] =
    name === 'last_insert_rowid'
      ? ['inserted a row with a rowid', name]
      : ['changed rows', 'affected_rows'];
  return new QueryError(
    `${name}() knows only of its own call, in which no earlier statement has ${earlier}. Use ${member} from the reply to the write, or send both statements in one write_query.`,
  );
}

/** On a connection that never writes, these would always give 0. */
export function refuseCounters(database: Database): void {
  for (const name of COUNTER_FUNCTIONS) {
    database.function(name, () => {
      throw nothingToReport(name);
    });
  }
}

/** Follows what SQLite counts for a connection, and so for one call. */
export class Counters {
  /** Of the latest INSERT, if that is known to have made a row with a rowid. */
  lastInsertRowid: bigint | undefined;
  readonly #read: Sqlite.Statement<[], Reading>;
  readonly #database: Database;
  #typeOf: Sqlite.Statement<[string, string | null], string> | undefined;
  #hasChanged = false;
  #hasInserted = false;

  constructor(database: Database) {
    this.#read = database
      .prepare<[], Reading>(
        'SELECT changes() AS own, total_changes() AS total, last_insert_rowid() AS rowid',
      )
      .safeIntegers();
    this.#database = database;
  }

  /** Runs a statement, unless it would read a counter that nothing has set. */
  measure(statement: Statement, run: () => void): Changes {
    const unset = statement.counters.find((name) =>
      name === 'last_insert_rowid' ? !this.#hasInserted : !this.#hasChanged,
    );
    if (unset) throw nothingToReport(unset);
    const before = this.#read.get() as Reading;
    run();
    const after = this.#read.get() as Reading;
    const total = Number(after.total - before.total);
    const own = total > 0 ? Number(after.own) : 0;
    const verb = statement.isExplained ? 'explain' : statement.verb;
    this.#hasChanged ||= CHANGES_ROWS.has(verb);
    if (verb === 'insert' || verb === 'replace') {
      const isNew = own > 0 && this.#madeRow(statement, before.rowid, after.rowid);
      this.lastInsertRowid = isNew ? after.rowid : undefined;
      this.#hasInserted ||= isNew;
    }
    return { own, total };
  }

  /** The rowid stays as it was when no row gets one, but also when a new row gets the same again. */
  #madeRow({ head, isUpsert }: Statement, before: bigint, after: bigint): boolean {
    if (after !== before && after !== 0n) return true;
    const target = isUpsert ? undefined : namedAfter(head, /^(or \w+ )?into /);
    this.#typeOf ??= this.#database
      .prepare<[string, string | null], string>(
        `SELECT type FROM (SELECT type, wr FROM pragma_table_list(?)
          WHERE schema = coalesce(lower(?), schema) ORDER BY schema = 'main' LIMIT 1) WHERE NOT wr`,
      )
      .pluck();
    const type = target && this.#typeOf.get(target.name, target.schema ?? null);
    // A command to a full-text table is an INSERT that gives 0.
    return type === 'table' || (type === 'virtual' && after !== 0n);
  }
}
