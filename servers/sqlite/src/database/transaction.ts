import { excerpt, QueryError } from '../sql/errors.ts';
import { CHANGES_ROWS, type Script } from '../sql/script.ts';
import { namedAfter, type Statement } from '../sql/statements.ts';
import { Counters } from './counters.ts';
import { explain } from './explain.ts';
import { hasChildren, watchForOrphans } from './foreign-keys.ts';
import { type Changes, type Loss, LossWatch } from './losses.ts';
import type { Database, Settings } from './open.ts';
import { RowWriter } from './rows.ts';
import { Binder, type Params, toJson } from './values.ts';

/** Until a transaction has changed this much, it stays in memory and locks no reader out. */
const SPILL_KIB = 256 * 1024;
const MAX_NAMED = 10;

/** One script on a connection of its own, so that no setting or temporary table outlives it. */
export class Transaction {
  readonly losses: Loss[] = [];
  /** What `CREATE … IF NOT EXISTS` found to be there. */
  readonly #existing: string[] = [];
  readonly #database: Database;
  readonly #settings: Settings;
  readonly #script: Script;
  readonly #rows: RowWriter;
  readonly #counters: Counters;
  readonly #results: string[] = [];
  #isRebuild = false;
  #affectedRows = 0;
  #otherRows = 0;
  #isCut = false;

  constructor(database: Database, settings: Settings, script: Script) {
    this.#database = database;
    this.#settings = settings;
    this.#script = script;
    this.#rows = new RowWriter(settings.maxRows);
    this.#counters = new Counters(database);
  }

  begin(): void {
    const { rebuilt, turnsForeignKeysOff, movesAside } = this.#script;
    // With foreign keys on, dropping the old table would delete its children.
    this.#isRebuild = rebuilt.some((table) => hasChildren(this.#database, table));
    this.#database.exec(`PRAGMA foreign_keys = ${!this.#isRebuild && !turnsForeignKeysOff};
      PRAGMA legacy_alter_table = ${movesAside};
      PRAGMA synchronous = FULL; PRAGMA cache_spill = -${SPILL_KIB}; BEGIN IMMEDIATE`);
  }

  /** Leaves the transaction open. */
  run(params: Params | undefined): void {
    const [database, script] = [this.#database, this.#script];
    const binder = new Binder(params);
    const checkOrphans = this.#isRebuild ? watchForOrphans(database) : undefined;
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

  /** The reply of `write_query`. */
  reply(dryRun?: { would?: string }): string {
    const [only, second] = this.#results;
    const results = second
      ? `,"results":[${this.#results.map((result) => `{${result}}`)}]`
      : only
        ? `,${only}`
        : '';
    const rowid = dryRun ? undefined : this.#counters.lastInsertRowid;
    const inserted = rowid === undefined ? '' : `,"last_insert_rowid":${toJson(rowid)}`;
    const hasTemporary = this.#database.prepare('SELECT 1 FROM temp.sqlite_schema').get();
    const members = {
      affected_rows: this.#affectedRows,
      ...(this.#otherRows > 0 && { changed_by_keys_or_triggers: this.#otherRows }),
      ...(dryRun && { dry_run: true, ...dryRun }),
      not_created: this.#describeExisting(),
      ...(this.#isCut && { omitted: 'The rows of later statements did not fit.' }),
      ...(hasTemporary ? { temporary: 'Temporary objects end with the call.' } : {}),
    };
    return `${JSON.stringify(members).slice(0, -1)}${inserted}${results}}`;
  }

  /** The reply of `create_table`. */
  creationReply(): string {
    const existing = this.#describeExisting();
    if (!existing) return 'Table created successfully';
    const isAll = this.#existing.length === this.#script.statements.length;
    return `${existing} ${isAll ? 'Nothing was changed.' : 'The rest was created.'}`;
  }

  #describeExisting(): string | undefined {
    const { length } = this.#existing;
    if (length === 0) return undefined;
    const names = this.#existing
      .slice(0, MAX_NAMED)
      .map((name) => JSON.stringify(excerpt(name, 40)));
    const more = length > MAX_NAMED ? ` and ${length - MAX_NAMED} more` : '';
    const verbs = length > 1 ? 'exist, and keep their' : 'exists, and keeps its';
    return `${names.join(', ')}${more} already ${verbs} own definition, which get_schema shows.`;
  }

  #runOne(statement: Statement, args: unknown[]): Changes {
    const { verb, head, isExplained } = statement;
    const optional =
      verb === 'create' && !isExplained && namedAfter(head, /^(\w+ ){1,2}if not exists /);
    const version = optional && this.#schemaVersion();
    const changes = this.#counters.measure(statement, args, (sql) =>
      this.#execute(sql, statement, args),
    );
    if (optional && version === this.#schemaVersion()) this.#existing.push(optional.name);
    if (CHANGES_ROWS.has(verb)) this.#affectedRows += changes.own;
    return changes;
  }

  #execute(
    sql: string,
    { verb, parameters, isReturning, isExplained }: Statement,
    args: unknown[],
  ): void {
    // A prepared statement holds its memory until the script ends, and a dump has many statements.
    if (CHANGES_ROWS.has(verb) && parameters.length === 0 && !isReturning && !isExplained) {
      this.#database.exec(sql);
      return;
    }
    const prepared = this.#database.prepare(sql);
    this.#isCut ||= prepared.reader && this.#rows.isFull;
    if (!prepared.reader || this.#rows.isFull) prepared.run(...args);
    else this.#results.push(this.#rows.write(prepared, args));
  }

  #schemaVersion(): string {
    return ['main', 'temp']
      .map((schema) => this.#database.pragma(`${schema}.schema_version`, { simple: true }))
      .join();
  }
}
