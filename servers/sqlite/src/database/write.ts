import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { QueryError } from '../sql/errors.ts';
import { checkOnlyCreatesTables, planWrite, type Script } from '../sql/script.ts';
import type { Statement } from '../sql/statements.ts';
import { explain } from './explain.ts';
import { checkDeferredKeys } from './foreign-keys.ts';
import { canLose, describeLosses, type Loss } from './losses.ts';
import {
  codeOf,
  type Database,
  describeMissing,
  lockWaitMs,
  makeFile,
  open,
  openStandIn,
  type Settings,
} from './open.ts';
import type { Query } from './reader.ts';
import { objectsOf } from './schema.ts';
import { digestContents, namesIn, type Stake, stakeOf } from './stake.ts';
import { Transaction } from './transaction.ts';

const COMMIT_RETRY_MS = 10;

export interface Write extends Query {
  dryRun?: boolean;
  onlyCreatesTables?: boolean;
  /** What the user has agreed to lose. Absent if that is nothing. */
  approved?: Stake | 'all';
  /** Set once the script has worked on a stand-in for the missing database. */
  makesFile?: boolean;
}

export interface Written {
  reply: string;
  /** The tables whose definitions changed. */
  changedTables: string[];
}

/** Nothing was kept, as what is at stake is not what was approved. */
export interface Unapproved {
  stake: Stake;
}

/** A missing database is stood in for by an empty one, so that a script that fails makes no file. */
async function connected<Result>(
  settings: Settings,
  work: (database: Database) => Result,
): Promise<Awaited<Result>> {
  const isMissing = !existsSync(settings.path);
  let database: Database | undefined;
  try {
    database = isMissing ? openStandIn() : open(settings, 'write');
    return await work(database);
  } catch (error) {
    const explained = explain(error, settings);
    if (!isMissing) throw explained;
    throw new QueryError(`${explained.message.replace(/\w$/, '$&.')} ${describeMissing(settings)}`);
  } finally {
    // This rolls back whatever is not committed.
    database?.close();
  }
}

/** Runs a script to find what it would destroy, and keeps nothing. */
export async function rehearse(settings: Settings, { query, params }: Query): Promise<Stake> {
  const script = planWrite(query);
  if (!script.statements.some(canLose)) return stakeOf([], []);
  return connected(settings, (database) => {
    const transaction = new Transaction(database, settings, script);
    transaction.begin();
    transaction.run(params);
    return rollBack(database, transaction.losses);
  });
}

/** `mayCommit` resolves once the server has promised not to stop this process before it asks again. */
export async function write(
  settings: Settings,
  request: Write,
  mayCommit: () => Promise<void>,
): Promise<Written | Unapproved | 'needs the file'> {
  const { params, dryRun, onlyCreatesTables, approved = stakeOf([], []) } = request;
  const script = planWrite(request.query);
  if (onlyCreatesTables) checkOnlyCreatesTables(script);
  if (request.makesFile) makeFile(settings);
  return connected(settings, async (database) => {
    const transaction = new Transaction(database, settings, script);
    if (script.isVacuum) {
      const vacuum = database.prepare((script.statements[0] as Statement).sql);
      if (!dryRun) vacuum.run();
      return { reply: transaction.reply(dryRun ? {} : undefined), changedTables: [] };
    }
    transaction.begin();
    // The write lock is held from here on, so the data that is compared is the data that is changed.
    const contents = approved === 'all' ? [] : digestContents(database, approved.names);
    const changedTables = watchDefinitions(database, script);
    transaction.run(params);
    const { losses } = transaction;
    if (dryRun) {
      const reply = transaction.reply({ would: describeLosses(losses) || undefined });
      checkDeferredKeys(database);
      return { reply, changedTables: [] };
    }
    if (approved !== 'all' && stakeOf(losses, contents).digest !== approved.digest)
      return { stake: rollBack(database, losses) };
    const reply = onlyCreatesTables ? transaction.creationReply() : transaction.reply();
    const written = { reply, changedTables: changedTables() };
    await commit(database, settings, mayCommit);
    return database.memory && !isBlank(database) ? 'needs the file' : written;
  });
}

function rollBack(database: Database, losses: Loss[]): Stake {
  // Nobody should be asked about a script that would fail.
  checkDeferredKeys(database);
  database.exec('ROLLBACK');
  return stakeOf(losses, digestContents(database, namesIn(losses)));
}

function isBlank(database: Database): boolean {
  return ['schema_version', 'user_version', 'application_id'].every(
    (name) => database.pragma(name, { simple: true }) === 0,
  );
}

/** Gives a function that names the tables whose definitions have changed since. */
function watchDefinitions(database: Database, { statements }: Script): () => string[] {
  if (!statements.some(({ verb }) => ['create', 'drop', 'alter'].includes(verb))) return () => [];
  const definitions = (): Map<string, string> =>
    new Map(objectsOf(database).map(({ sql, tbl_name }) => [sql, tbl_name]));
  const before = definitions();
  return () => {
    const after = definitions();
    const changed = [...before, ...after].filter(([sql]) => before.has(sql) !== after.has(sql));
    return [...new Set(changed.map(([, table]) => table))];
  };
}

/** It waits for readers here and not in SQLite, so that a write can be cancelled while it waits. */
async function commit(
  database: Database,
  settings: Settings,
  mayCommit: () => Promise<void>,
): Promise<void> {
  const deadline = performance.now() + lockWaitMs(settings);
  database.exec('PRAGMA busy_timeout = 0');
  while (database.inTransaction) {
    if (!database.memory) await mayCommit();
    try {
      database.exec('COMMIT');
    } catch (error) {
      const canWait = codeOf(error) === 'SQLITE_BUSY' && database.inTransaction;
      if (!canWait || performance.now() > deadline) throw error;
      await sleep(COMMIT_RETRY_MS);
    }
  }
  try {
    // In WAL mode, readers that stay open would keep a change out of the main file.
    database.pragma('wal_checkpoint(PASSIVE)');
  } catch {
    // The change is committed all the same.
  }
}
