import { count, excerpt } from '../sql/errors.ts';
import { namedAfter, type Statement } from '../sql/statements.ts';
import { fold, keywordOf, nameOf, quoteName, type Token } from '../sql/tokens.ts';
import { tablesInReach } from './foreign-keys.ts';
import type { Database } from './open.ts';

const MAX_DESCRIBED = 20;
const OPENINGS: Record<string, RegExp> = {
  delete: /^from /,
  update: /^(or \w+ )?/,
  drop: /^\w+ (if exists )?/,
  alter: /^table /,
  insert: /^(or \w+ )?into /,
  replace: /^into /,
};

/** Something that a statement destroys, and that the user must agree to. */
export interface Loss {
  /** The object that it befalls. */
  name: string;
  /** How many rows the statement changed, by every route. */
  rows?: number;
  /** Completes "This would …". */
  description: string;
}

export function describeLosses(losses: Loss[]): string {
  const shown = losses.slice(0, MAX_DESCRIBED).map(({ description }) => description);
  const hidden = losses.length - shown.length;
  return [...shown, ...(hidden > 0 ? [`and do ${hidden} more of the kind`] : [])].join('; ');
}

export function canLose({ verb, head, isExplained, overwrites }: Statement): boolean {
  if (isExplained || !Object.hasOwn(OPENINGS, verb)) return false;
  if (verb === 'insert') return overwrites;
  return verb !== 'alter' || keywordOf(namedAfter(head, /^table /)?.rest[0]) === 'drop';
}

/** What running a statement did: to its own table, and in all, through foreign keys and triggers. */
export interface Changes {
  own: number;
  total: number;
}

/** A table, view, index or trigger that a statement acts on. */
interface Target {
  type: string;
  name: string;
  /** For a message. */
  shown: string;
  /** For a query. */
  quoted: string;
  rest: Token[];
}

/** Finds what a script destroys by what happens, so that `WHERE 1 = 1` is seen for what it is. */
export class LossWatch {
  /** How many rows were changed by the foreign keys and triggers of the statements that it watched. */
  otherRows = 0;
  readonly #database: Database;
  readonly #losses: Loss[] = [];
  /** The tables that a cascade or a trigger could empty. */
  #bystanders: string[] | undefined;
  #isSweeping = false;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Looks at a statement's target, and gives the function to call once it has run. */
  before(statement: Statement): (changes: Changes) => void {
    const target = canLose(statement) ? this.#targetOf(statement) : undefined;
    if (!target) return (): void => {};
    this.#bystanders ??= tablesInReach(this.#database).filter((name) =>
      this.#hasMoreThan(quoteName(name), 1),
    );
    const describe = ['alter', 'drop'].includes(statement.verb)
      ? this.#watchDrop(statement, target)
      : this.#watchRows(statement, target);
    return (changes): void => {
      // The rest of a virtual table's changes are its own bookkeeping, and a view has no others.
      const others = target.type === 'table' ? changes.total - changes.own : 0;
      this.otherRows += others;
      const description = describe(changes);
      const more =
        others > 0
          ? `, and delete or change ${count(others, 'more row')} through foreign keys or triggers`
          : '';
      if (description)
        this.#losses.push({
          name: target.name,
          rows: changes.total,
          description: description + more,
        });
      // One row that is deleted is meant to take its children along.
      else if (others > 0 && !(statement.verb === 'delete' && changes.own === 1))
        this.#isSweeping = true;
    };
  }

  finish(): Loss[] {
    if (!this.#isSweeping) return this.#losses;
    const emptied = (this.#bystanders ?? []).filter(
      (name) => this.#count(`SELECT EXISTS (SELECT 1 FROM ${quoteName(name)})`) === 0,
    );
    const describe = (name: string): string =>
      `delete every row of ${JSON.stringify(excerpt(name))}, through foreign keys or triggers`;
    return [...this.#losses, ...emptied.map((name) => ({ name, description: describe(name) }))];
  }

  #watchDrop({ verb }: Statement, { type, shown, quoted, rest }: Target): () => string {
    const isTable = type === 'table' || type === 'virtual';
    const rows = isTable ? this.#count(`SELECT count(*) FROM ${quoted}`) : undefined;
    const size = rows === undefined ? '' : ` with its ${count(rows, 'row')}`;
    const column =
      verb === 'alter' ? `${JSON.stringify(excerpt(nameOf(rest.at(-1) as Token)))} from ` : '';
    return (): string => `drop ${column}the ${isTable ? 'table' : type} ${shown}${size}`;
  }

  #watchRows(
    { verb, isNarrowed }: Statement,
    { type, shown, quoted }: Target,
  ): (changes: Changes) => string | undefined {
    const isInsert = verb === 'insert' || verb === 'replace';
    // One row that a WHERE or a key picks out is not "every row", even if the table has no other.
    const isPicked = (isNarrowed || isInsert) && !this.#hasMoreThan(quoted, 1);
    return ({ own, total }): string | undefined => {
      if (total === 0 || isPicked) return undefined;
      if (verb !== 'delete' && type === 'view' && (isNarrowed || isInsert)) return undefined;
      if ((isNarrowed || isInsert) && this.#hasMoreThan(quoted, verb === 'delete' ? 0 : own))
        return undefined;
      return `${isInsert ? 'overwrite' : verb} every row of ${shown}${type === 'view' ? '' : ` (${count(own, 'row')})`}`;
    };
  }

  /** `undefined` for what is absent, temporary, or SQLite's own. */
  #targetOf({ verb, head }: Statement): Target | undefined {
    const named = namedAfter(head, OPENINGS[verb] as RegExp);
    if (!named || fold(named.name).startsWith('sqlite_')) return undefined;
    const { schema, name, rest } = named;
    const typeIn = (place: string): string | undefined =>
      this.#database
        .prepare<
          unknown[],
          string
        >(`SELECT iif(type = 'table' AND rootpage = 0, 'virtual', type) FROM ${place}.sqlite_schema
          WHERE name = ? COLLATE NOCASE AND (type = 'trigger') = ?`)
        .pluck()
        .get(name, BigInt(verb === 'drop' && keywordOf(head[0]) === 'trigger'));
    const isTemporary = schema ? fold(schema) === 'temp' : typeIn('temp') === 'table';
    const type = isTemporary ? undefined : (typeIn('main') ?? typeIn('temp'));
    if (!type) return undefined;
    return {
      type,
      name,
      rest,
      shown: JSON.stringify(excerpt(name)),
      quoted: `${schema ? 'main.' : ''}${quoteName(name)}`,
    };
  }

  #hasMoreThan(table: string, rows: number): boolean {
    return this.#count(`SELECT EXISTS (SELECT 1 FROM ${table} LIMIT 1 OFFSET ${rows})`) !== 0;
  }

  /** Some virtual tables cannot be read whole, and a table may be gone by the end of a script. */
  #count(sql: string): number | undefined {
    try {
      return this.#database.prepare<[], number>(sql).pluck().get();
    } catch {
      return undefined;
    }
  }
}
