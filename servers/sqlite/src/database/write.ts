import { excerpt, QueryError } from '../sql/errors.ts';
import { CHANGES_ROWS, checkOnlyCreatesTables, planWrite, type Script } from '../sql/script.ts';
import type { Statement } from '../sql/statements.ts';
import { explain } from './explain.ts';
import { hasChildren, watchForOrphans } from './foreign-keys.ts';
import { type Changes, canLose, describeLosses, type Loss, LossWatch } from './losses.ts';
import { type Database, open, type Settings } from './open.ts';
import type { Query } from './reader.ts';
import { RowWriter } from './rows.ts';
import { objectsOf } from './schema.ts';
import { Binder } from './values.ts';

/** Until a transaction has changed this much, it stays in memory and locks no reader out. */
const SPILL_KIB = 256 * 1024;

export interface Write extends Query {
  dryRun?: boolean;
  onlyCreatesTables?: boolean;
  /** The numbers of the statements whose losses the user has agreed to. Absent if nobody was asked. */
  approved?: number[] | 'all';
}

export interface Written {
  reply: string;
  /** The tables whose definitions changed. */
  changedTables: string[];
}

/** One script on a connection of its own, so that no setting or temporary table outlives it. */
class Transaction {
  readonly losses: Loss[] = [];
  readonly database: Database;
  readonly #settings: Settings;
  readonly #rows: RowWriter;
  readonly #results: string[] = [];
  #changesQuery: { get(): Changes | undefined } | undefined;
  #affectedRows = 0;
  #otherRows = 0;
  #isCut = false;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#rows = new RowWriter(settings.maxRows);
    this.database = open(settings, 'write');
  }

  /** Leaves the transaction open. */
  run(script: Script, { params }: Query): void {
    const { database } = this;
    const binder = new Binder(params);
    // With foreign keys on, dropping the old table would delete its children.
    const isRebuild = script.rebuilt.some((table) => hasChildren(database, table));
    database.exec(`PRAGMA foreign_keys = ${!isRebuild && !script.turnsForeignKeysOff};
      PRAGMA legacy_alter_table = ${script.movesAside};
      PRAGMA synchronous = FULL; PRAGMA cache_spill = -${SPILL_KIB}; BEGIN IMMEDIATE`);
    const checkOrphans = isRebuild ? watchForOrphans(database) : undefined;
    const watch = new LossWatch(database);
    for (const statement of script.statements) {
      try {
        const judge = watch.before(statement);
        judge(this.#runOne(statement, binder.argumentsFor(statement)));
      } catch (error) {
        const { message } = explain(error, this.#settings, database, statement.sql);
        const place = `Statement ${statement.number} of ${script.length} (${excerpt(statement.sql)}) failed: `;
        throw new QueryError(script.length > 1 ? place + message : message);
      }
    }
    binder.checkAllUsed();
    checkOrphans?.();
    this.losses.push(...watch.finish());
    this.#otherRows = watch.otherRows;
  }

  reply(more: object): string {
    const [only, second] = this.#results;
    const results = second
      ? `,"results":[${this.#results.map((result) => `{${result}}`)}]`
      : only
        ? `,${only}`
        : '';
    const hasTemporary = this.database.prepare('SELECT 1 FROM temp.sqlite_schema').get();
    const notes = {
      ...(this.#otherRows > 0 && { changed_by_keys_or_triggers: this.#otherRows }),
      ...more,
      ...(this.#isCut && { omitted: 'The rows of later statements did not fit.' }),
      ...(hasTemporary ? { temporary: 'Temporary objects end with the call.' } : {}),
    };
    return `${JSON.stringify({ affected_rows: this.#affectedRows, ...notes }).slice(0, -1)}${results}}`;
  }

  #runOne(statement: Statement, args: unknown[]): Changes {
    const { sql, verb, parameters, isReturning, isExplained } = statement;
    const before = this.#changes();
    // A prepared statement holds its memory until the script ends, and a dump has many inserts.
    if (verb === 'insert' && parameters.length === 0 && !isReturning && !isExplained)
      this.database.exec(sql);
    else {
      const prepared = this.database.prepare(sql);
      this.#isCut ||= prepared.reader && this.#rows.isFull;
      if (!prepared.reader || this.#rows.isFull) prepared.run(...args);
      else this.#results.push(this.#rows.write(prepared, args));
    }
    const after = this.#changes();
    const total = after.total - before.total;
    const own = total > 0 ? after.own : 0;
    if (CHANGES_ROWS.has(verb)) this.#affectedRows += own;
    return { own, total };
  }

  #changes(): Changes {
    this.#changesQuery ??= this.database.prepare<[], Changes>(
      'SELECT changes() AS own, total_changes() AS total',
    );
    return this.#changesQuery.get() as Changes;
  }
}

async function inTransaction<Result>(
  settings: Settings,
  work: (transaction: Transaction) => Result,
): Promise<Awaited<Result>> {
  let transaction: Transaction | undefined;
  try {
    transaction = new Transaction(settings);
    return await work(transaction);
  } catch (error) {
    throw explain(error, settings);
  } finally {
    // This rolls back whatever is not committed.
    transaction?.database.close();
  }
}

/** Runs a script to find what it would destroy, and keeps nothing. */
export async function rehearse(settings: Settings, request: Query): Promise<Loss[]> {
  const script = planWrite(request.query);
  if (!script.statements.some(canLose)) return [];
  return inTransaction(settings, (transaction) => {
    transaction.run(script, request);
    return transaction.losses;
  });
}

/** `mayCommit` resolves once the server has promised not to stop this process. */
export async function write(
  settings: Settings,
  request: Write,
  mayCommit: () => Promise<void>,
): Promise<Written> {
  const script = planWrite(request.query);
  if (request.onlyCreatesTables) checkOnlyCreatesTables(script);
  return inTransaction(settings, async (transaction) => {
    const { database, losses } = transaction;
    if (script.isVacuum) {
      const vacuum = database.prepare((script.statements[0] as Statement).sql);
      if (!request.dryRun) vacuum.run();
      return { reply: transaction.reply({ dry_run: request.dryRun }), changedTables: [] };
    }
    const definesAnything = script.statements.some(({ verb }) =>
      ['create', 'drop', 'alter'].includes(verb),
    );
    const definitions = (): Map<string, string> =>
      new Map(
        definesAnything ? objectsOf(database).map(({ sql, tbl_name }) => [sql, tbl_name]) : [],
      );
    const before = definitions();
    transaction.run(script, request);
    if (request.dryRun) {
      const would = losses.length > 0 ? describeLosses(losses) : undefined;
      return { reply: transaction.reply({ dry_run: true, would }), changedTables: [] };
    }
    checkApproved(losses, request);
    const after = definitions();
    const changed = [...before, ...after].filter(([sql]) => before.has(sql) !== after.has(sql));
    const reply = transaction.reply({});
    await mayCommit();
    database.exec('COMMIT');
    checkpoint(database);
    return { reply, changedTables: [...new Set(changed.map(([, table]) => table))] };
  });
}

/** In WAL mode, readers that stay open would keep a change out of the main file. */
function checkpoint(database: Database): void {
  try {
    database.pragma('wal_checkpoint(PASSIVE)');
  } catch {
    // The change is committed all the same.
  }
}

function checkApproved(losses: Loss[], { approved }: Write): void {
  if (approved === 'all') return;
  const numbers = new Set(approved);
  const unapproved = losses.filter(({ statement }) => !numbers.has(statement));
  if (unapproved.length === 0) return;
  const next = approved
    ? 'The data has changed since it was looked at. Call again, and the user will be asked.'
    : 'If the user agrees to that, call again with confirm: true.';
  throw new QueryError(`This would ${describeLosses(unapproved)}. ${next}`);
}
