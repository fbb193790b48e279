// For a table that the change left in place: its rows differ, and perhaps its names or last columns.

import { findTable } from '../catalog/objects.ts';
import {
  copyRows,
  countWhere,
  fieldsOf,
  filter,
  hasDefaults,
  hasKey,
  hasRow,
  type RowSet,
  rowsOf,
  sameKey,
} from '../catalog/rows.ts';
import { findColumn, hasSameKey, narrow, readTable, type Table } from '../catalog/table.ts';
import type { TableRecord } from '../history/record.ts';
import { shown } from '../sql/errors.ts';
import { relocate } from './relocate.ts';
import type { Restoration, Site } from './restoration.ts';

/** `name` is the one to show. */
export function planInPlace(site: Site, recorded: TableRecord, name: string): Restoration {
  const { database, obstacles } = site;
  const [was, became] = [recorded.was, recorded.became] as [Table, Table];
  if (became.key.length === 0) return { record: recorded, isRemade: false, edits: [] };
  const current = currentTable(site, became, name);
  const live = rowsOf(current);
  const record = relocate(site, recorded, live);
  const { old, new: fresh } = record;
  const plan = { record, isRelocated: record !== recorded };
  obstacles.addRows(countChanged(site, record, live), name, 'changed since');

  const extra = current.columns.slice(was.columns.length);
  const isFilled = (row: string): string => `NOT ${hasDefaults(current, row, extra)}`;
  const isRedefined = was.sql !== became.sql;
  if (isRedefined && (extra.length > 0 || current.sql !== became.sql)) {
    // The columns that were added must go, so the table is made again.
    const isUntouched = `NOT ${hasKey(was, fresh, 'a')} AND NOT ${hasKey(was, old, 'a')}`;
    const filled = countWhere(database, live, `${isUntouched} AND ${isFilled('a')}`);
    obstacles.addRows(filled, name, 'got a value in a new column');
    const rows = `(SELECT * FROM ${filter(was, live, isUntouched)} UNION ALL SELECT * FROM ${old})`;
    return {
      ...plan,
      isRemade: true,
      edits: [{ table: was, insert: copyRows(database, was, rows) }],
    };
  }
  const edit = { table: isRedefined ? was : current, remove: [fresh, old], insert: old };
  if (extra.length > 0) {
    // Columns that others have added since keep their values.
    const losesValue = `NOT ${hasKey(was, old, 'a')}
      AND EXISTS (SELECT 1 FROM ${live} AS b WHERE ${sameKey(was, 'b', 'a')} AND ${isFilled('b')})`;
    obstacles.addRows(countWhere(database, fresh, losesValue), name, 'got a value in a new column');
    edit.insert = copyRows(database, current, widen(old, was, current));
  }
  return { ...plan, isRemade: false, edits: [edit] };
}

/** Whether the recorded rows of a table are just as the change left them. */
export function isUndisturbed(site: Site, record: TableRecord): boolean {
  const became = record.became as Table;
  const isThere = findTable(site.schema, became.name)?.sql === became.sql;
  return isThere && countChanged(site, record, rowsOf(became)) === 0;
}

/** The table as it is now, with the recorded columns first. */
function currentTable({ database, schema, obstacles }: Site, became: Table, name: string): Table {
  const isGone = (what: string): Error => obstacles.impasse(`${what} was dropped or renamed since`);
  const row = findTable(schema, became.name);
  if (!row) throw isGone(`the table ${shown(name)}`);
  const table = readTable(database, row);
  const missing = became.columns.find((column) => !findColumn(table, column.name));
  if (missing) throw isGone(`the column ${shown(missing.name)} of ${shown(name)}`);
  if (!hasSameKey(table, became))
    throw obstacles.impasse(`${shown(name)} has another primary key now`);
  const later = table.columns.filter((column) => !findColumn(became, column.name));
  return narrow(table, [...became.columns, ...later]);
}

/** The rows that are not as the change left them, and those that have taken a deleted row's key. */
function countChanged({ database }: Site, record: TableRecord, live: RowSet): number {
  const table = record.became as Table;
  const isTaken = `NOT ${hasKey(table, record.new, 'a')} AND ${hasKey(table, live, 'a')}`;
  return (
    countWhere(database, record.new, `NOT ${hasRow(table, live, 'a')}`) +
    countWhere(database, record.old, isTaken)
  );
}

/** Old rows with the further columns that their table has now. A row that is absent gets their defaults. */
function widen(old: RowSet, was: Table, current: Table): RowSet {
  const own = fieldsOf(was).map((field) => `a.${field} AS ${field}`);
  const further = current.columns
    .map(
      (column, at) =>
        `iif(b.${current.key[0]?.field} ISNULL, ${column.default}, b.c${at}) AS c${at}`,
    )
    .slice(was.columns.length);
  return `(SELECT ${[...own, ...further]}
    FROM ${old} AS a LEFT JOIN ${rowsOf(current)} AS b ON ${sameKey(current, 'b', 'a')})`;
}
