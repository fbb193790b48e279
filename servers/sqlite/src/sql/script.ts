import { QueryError } from '../errors.ts';
import { allowedPragma } from './pragmas.ts';
import { namedAfter, type Statement, statementsOf } from './statements.ts';
import { fold, keywordOf, nameOf } from './tokens.ts';

const ONE_TRANSACTION = 'Each call is one transaction, and none outlives it';
const READING_VERBS = new Set(['select', 'values', 'pragma']);
const TRUTH: Record<string, boolean> = {
  on: true,
  true: true,
  yes: true,
  1: true,
  off: false,
  false: false,
  no: false,
  0: false,
};

/** A read-only connection still allows these, so they are found by their words. */
function refuseOtherFiles({ verb, head }: Statement): void {
  const isVacuumInto = verb === 'vacuum' && head.some((token) => keywordOf(token) === 'into');
  if (verb !== 'attach' && verb !== 'detach' && !isVacuumInto) return;
  throw new QueryError(
    `${isVacuumInto ? 'VACUUM INTO' : verb.toUpperCase()} is not allowed: this server uses one file.`,
  );
}

/** The statement of a read, unless its words alone show that it does more than read. */
export function planRead(query: string): Statement {
  const [statement, second] = statementsOf(query);
  refuseOtherFiles(statement);
  if (second) throw new QueryError('read_query takes one statement.');
  if (statement.verb === 'pragma' && !allowedPragma(statement).onlyReports) throw notARead();
  return statement;
}

export function notARead(): QueryError {
  return new QueryError(
    'This statement does more than read, so read_query refuses it. Nothing was changed.',
  );
}

export interface Script {
  /** Without those that the transaction around them stands in for. */
  statements: Statement[];
  /** How many the query held. */
  length: number;
  enforcesForeignKeys: boolean;
  /** The tables that it drops and makes again. */
  rebuilt: string[];
  /** `VACUUM` cannot run in a transaction. */
  isVacuum: boolean;
}

export function planWrite(query: string): Script {
  const all = statementsOf(query);
  all.forEach(refuseOtherFiles);
  const inner = withoutTransactions(all);
  const { statements, isSwitchedOff } = withoutForeignKeySwitches(inner);
  const isVacuum = statements.some(({ verb, isExplained }) => verb === 'vacuum' && !isExplained);
  if (isVacuum && statements.length > 1)
    throw new QueryError('VACUUM cannot share a transaction. Send it alone.');
  if (statements.every(lastsOneCall)) {
    throw new QueryError(
      `${ONE_TRANSACTION}, nor does a setting. Send this together with the statements that it is for.`,
    );
  }
  const rebuilt = rebuiltTables(statements);
  // With foreign keys on, dropping the old table would delete its children.
  const enforcesForeignKeys = !isSwitchedOff && rebuilt.length === 0;
  return { statements, length: all.length, enforcesForeignKeys, rebuilt, isVacuum };
}

function withoutTransactions(all: Statement[]): Statement[] {
  let isOpen = false;
  const inner = all.filter(({ verb, head, isExplained }) => {
    if (isExplained) return true;
    if (['rollback', 'savepoint', 'release'].includes(verb)) {
      throw new QueryError(
        `${verb.toUpperCase()} is not allowed. ${ONE_TRANSACTION}. To try something, use dryRun.`,
      );
    }
    // Anything else is left for SQLite to refuse: a missing semicolon must not swallow a statement.
    const isBare = /^(deferred|immediate|exclusive)? ?(transaction)?$/.test(
      head.map(({ text }) => fold(text)).join(' '),
    );
    if (!['begin', 'commit', 'end'].includes(verb)) return true;
    if (!isBare) throw new QueryError(`${verb.toUpperCase()} must be followed by a semicolon.`);
    if (isOpen === (verb === 'begin'))
      throw new QueryError(`${ONE_TRANSACTION}: BEGIN and COMMIT must pair up.`);
    isOpen = !isOpen;
    return false;
  });
  if (isOpen)
    throw new QueryError(`${ONE_TRANSACTION}: send BEGIN, the statements and COMMIT together.`);
  return inner;
}

/** SQLite ignores this pragma inside a transaction, so it is lifted out, to hold for the whole script. */
function withoutForeignKeySwitches(inner: Statement[]): {
  statements: Statement[];
  isSwitchedOff: boolean;
} {
  let isOn = true;
  const states = new Set<boolean>();
  const statements = inner.filter((statement) => {
    const pragma = statement.verb === 'pragma' ? allowedPragma(statement) : undefined;
    if (pragma?.name !== 'foreign_keys' || pragma.argument === undefined) {
      if (!READING_VERBS.has(statement.verb) && statement.verb !== 'create') states.add(isOn);
      return true;
    }
    const truth = Object.hasOwn(TRUTH, pragma.argument) ? TRUTH[pragma.argument] : undefined;
    if (truth === undefined) throw new QueryError('Write PRAGMA foreign_keys = ON; or = OFF;');
    isOn = truth;
    return false;
  });
  if (states.size > 1)
    throw new QueryError(
      'Foreign keys are on or off for a whole call. Split the script where that changes.',
    );
  return { statements, isSwitchedOff: states.has(false) };
}

function lastsOneCall(statement: Statement): boolean {
  const pragma = statement.verb === 'pragma' ? allowedPragma(statement) : undefined;
  return pragma?.onlyReports === false && /^(defer|legacy)_/.test(pragma.name);
}

function rebuiltTables(statements: Statement[]): string[] {
  const dropped = new Set<string>();
  const rebuilt = new Set<string>();
  for (const { verb, head, isExplained } of statements) {
    if (isExplained || !['drop', 'create', 'alter'].includes(verb)) continue;
    const table = namedAfter(head, /^table (if (not )?exists )?/);
    const [action, to, newName] = table?.rest ?? [];
    const isRename = verb === 'alter' && keywordOf(action) === 'rename' && keywordOf(to) === 'to';
    const name = fold((isRename && newName ? nameOf(newName) : table?.name) ?? '');
    if (verb === 'drop' && table) dropped.add(name);
    else if ((verb === 'create' || isRename) && dropped.has(name)) rebuilt.add(name);
  }
  return [...rebuilt];
}

export function checkOnlyCreatesTables({ statements }: Script): void {
  const isSound = statements.every(({ verb, head, isExplained }, index) => {
    const kind =
      index === 0
        ? /^(virtual )?table (if not exists )?/
        : /^(virtual |unique )?(table|index) (if not exists )?/;
    const created = verb === 'create' && !isExplained ? namedAfter(head, kind) : undefined;
    return created && fold(created.schema ?? 'main') === 'main';
  });
  if (!isSound)
    throw new QueryError(
      'create_table takes only CREATE TABLE and CREATE INDEX, of lasting tables. Use write_query.',
    );
}
