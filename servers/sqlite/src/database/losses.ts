import { count, excerpt } from '../errors.ts';
import { namedAfter, type Statement } from '../sql/statements.ts';
import { fold, keywordOf, nameOf, quoteName } from '../sql/tokens.ts';
import type { Database } from './open.ts';

const MAX_DESCRIBED = 20;
const OPENINGS: Record<string, RegExp> = {
  delete: /^from /,
  update: /^(or \w+ )?/,
  drop: /^\w+ (if exists )?/,
  alter: /^table /,
};

/** Something that a statement destroys, and that the user must agree to. */
export interface Loss {
  statement: number;
  /** Completes "This would …". */
  description: string;
}

export function describeLosses(losses: Loss[]): string {
  const shown = losses.slice(0, MAX_DESCRIBED).map(({ description }) => description);
  const hidden = losses.length - shown.length;
  return [...shown, ...(hidden > 0 ? [`and do ${hidden} more of the kind`] : [])].join('; ');
}

export function canLose({ verb, head, isExplained }: Statement): boolean {
  if (isExplained || !Object.hasOwn(OPENINGS, verb)) return false;
  return verb !== 'alter' || keywordOf(namedAfter(head, /^table /)?.rest[0]) === 'drop';
}

/** What running a statement did: to its own table, and in all, through foreign keys and triggers. */
export interface Changes {
  own: number;
  total: number;
}

/**
 * Looks at a statement's target before it runs, and gives a function to call after. The verdict goes
 * by what happened, so that `WHERE 1 = 1` is seen for what it is.
 */
export function watchForLoss(
  database: Database,
  statement: Statement,
): ((changes: Changes) => string | undefined) | undefined {
  const { verb, head, isNarrowed } = statement;
  const target = canLose(statement) ? namedAfter(head, OPENINGS[verb] as RegExp) : undefined;
  if (!target) return undefined;
  const typeIn = (schema: string): unknown =>
    database
      .prepare(
        `SELECT type FROM ${schema}.sqlite_schema WHERE name = ? COLLATE NOCASE AND (type = 'trigger') = ?`,
      )
      .pluck()
      .get(target.name, BigInt(verb === 'drop' && keywordOf(head[0]) === 'trigger'));
  const isTemporary = target.schema ? fold(target.schema) === 'temp' : typeIn('temp') === 'table';
  const type = isTemporary ? undefined : (typeIn('main') ?? typeIn('temp'));
  if (!type) return undefined;
  const shown = JSON.stringify(excerpt(target.name));
  const table = `${target.schema ? 'main.' : ''}${quoteName(target.name)}`;
  const number = (sql: string): number => database.prepare(sql).pluck().get() as number;
  const elsewhere = (rows: number): string =>
    rows > 0 ? `, and change ${count(rows, 'more row')} through foreign keys or triggers` : '';

  if (verb === 'alter') {
    const column = target.rest.at(-1);
    const rows = number(`SELECT count(*) FROM ${table}`);
    return () =>
      `drop ${JSON.stringify(excerpt(column ? nameOf(column) : ''))} from ${shown}, which has ${count(rows, 'row')}`;
  }
  if (verb === 'drop') {
    if (type !== 'table') return () => `drop the ${type} ${shown}`;
    const rows = number(`SELECT count(*) FROM ${table}`);
    return ({ own, total }) =>
      `drop the table ${shown} with its ${count(rows, 'row')}${elsewhere(total - own)}`;
  }
  return ({ own, total }) => {
    const rows = type === 'view' ? total : own;
    // One row that a WHERE picked out is not "every row", even if the table has no other.
    if (rows === 0 || (rows === 1 && isNarrowed)) return undefined;
    const isAnyLeft = number(
      `SELECT EXISTS (SELECT 1 FROM ${table} LIMIT 1 OFFSET ${verb === 'update' ? rows : 0})`,
    );
    if (isAnyLeft && isNarrowed) return undefined;
    return `${verb} every row of ${shown} (${count(rows, 'row')})${elsewhere(total - rows)}`;
  };
}
