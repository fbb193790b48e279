import { createHash } from 'node:crypto';
import { chain, type RowSet } from '../catalog/rows.ts';
import type { Table } from '../catalog/table.ts';
import type { Database } from '../database/open.ts';
import { fold } from '../sql/tokens.ts';
import { type Effect, isSwept } from './effect.ts';

/** A longer value is hashed by itself, and not spelled out. */
const SPELLED_BYTES = 1000;
const BATCH_LENGTH = 2 ** 16;

/** What a script would destroy in the data as it was at one moment. A confirmation holds for this alone. */
export interface Stake {
  /** Completes "This would …". Empty if nothing needs confirming. */
  description: string;
  /** Why it could not be undone. */
  obstacle?: string;
  /** The tables that lose something, in lower case. */
  names: string[];
  digest: string;
}

/** What the user has agreed to. */
export interface Approval {
  /** What they were told of this very script. */
  shown?: Stake;
  /** Set by `confirm: true`, which covers any loss but in tables that these refusals spoke of. */
  refusals?: Stake[];
}

export const NO_STAKE: Stake = { description: '', names: [], digest: '' };

export function describeStake({ description, obstacle }: Stake): string {
  if (!description) return 'This no longer destroys what it would have.';
  const warning = obstacle ? ` It cannot be recorded, and so cannot be undone: ${obstacle}.` : '';
  return `This would ${description}.${warning}`;
}

export function needsConfirming(effect: Effect, obstacle: string | undefined): boolean {
  return effect.isSweeping || (effect.destroys && obstacle !== undefined);
}

export function stakeOf(database: Database, effect: Effect, obstacle?: string): Stake {
  if (!needsConfirming(effect, obstacle)) return NO_STAKE;
  const digest = digestOf(database, effect);
  return { description: effect.would, obstacle, names: tablesAtStake(effect), digest };
}

/** What is at stake, unless the approval covers it. */
export function unapproved(
  database: Database,
  effect: Effect,
  obstacle: string | undefined,
  { shown, refusals }: Approval,
): Stake | undefined {
  const names = tablesAtStake(effect);
  const told = shown ? [shown] : refusals?.filter((one) => overlaps(one.names, names));
  if (!shown && (!needsConfirming(effect, obstacle) || told?.length === 0)) return undefined;
  const stake = stakeOf(database, effect, obstacle ?? shown?.obstacle);
  const covers = (one: Stake): boolean =>
    one.digest === stake.digest && (!stake.obstacle || one.obstacle !== undefined);
  return told?.some(covers) ? undefined : stake;
}

export function overlaps(names: string[], others: string[]): boolean {
  return names.some((name) => others.includes(name));
}

export function tablesAtStake({ tables }: Effect): string[] {
  return tables
    .filter(({ clauses }) => clauses.some(({ loss }) => loss))
    .map(({ name }) => fold(name));
}

/**
 * Of every deleted row, and of what is overwritten in the tables that are swept. Other overwritten rows
 * are only counted: a running total that a trigger keeps would otherwise outdate every answer.
 */
function digestOf(database: Database, effect: Effect): string {
  const hash = createHash('sha256').update(JSON.stringify(effect.losses));
  let batch = '';
  database.function('tenon_hash', (bytes) =>
    createHash('sha256')
      .update(bytes as Buffer)
      .digest('hex'),
  );
  database.function('tenon_absorb', (row) => {
    batch += row;
    if (batch.length < BATCH_LENGTH) return;
    hash.update(batch);
    batch = '';
  });
  const absorb = ({ columns }: Table, rows: RowSet): void => {
    const values = columns.map(({ affinity }, index) => {
      const value = `c${index}`;
      const spelled =
        affinity === 'numeric'
          ? `quote(${value})`
          : `iif(octet_length(${value}) > ${SPELLED_BYTES}, tenon_hash(CAST(${value} AS BLOB)), quote(${value}))`;
      return `${spelled} || ','`;
    });
    database.prepare(`SELECT count(tenon_absorb(${chain(values, '||')})) FROM ${rows}`).get();
  };
  for (const table of effect.tables) {
    const [{ rows }, isSweeping] = [table, isSwept(table)];
    const lost = isSweeping || !effect.isSweeping ? rows.old : rows.gone;
    if (isSweeping) hash.update(rows.was?.sql ?? '');
    if (rows.was && lost) absorb(rows.was, lost);
  }
  return hash.update(batch).digest('hex');
}
