// Random schemas and statements over a few names, so that they often meet. Many are invalid, and fail.

import fc from 'fast-check';

const pick = (...choices) => fc.constantFrom(...choices);
const often = (weight, arbitrary) => ({ weight, arbitrary });
/** A template whose placeholders are arbitraries. */
const sql = (strings, ...parts) =>
  fc.tuple(...parts).map((values) => String.raw({ raw: strings }, ...values));
const withTable = (build) => table.chain((name) => build(fc.constant(name)));

const TABLES = ['t', 'u', '"v ""w"'];
const table = pick(...TABLES);
const column = pick('a', 'b', 'c');
const small = fc.integer({ min: 1, max: 9 });
const value = fc.oneof(
  often(5, small),
  often(2, pick('NULL', "'x'", "'X'", "'red fox'", "'blue fox'", "'1'", '1.0', '0.1')),
  often(
    1,
    pick(
      "x'00ff'",
      "CAST(x'c328' AS TEXT)",
      "'a' || char(0) || 'b'",
      '9007199254740993',
      '-9e999',
      'random()',
    ),
  ),
);
const row = sql`(${value}, ${value}, ${value})`;
const where = fc.oneof(
  sql`WHERE ${column} ${pick('=', '<', '>', '<>')} ${small}`,
  sql`WHERE a IN (${small}, ${small})`,
  pick('', 'WHERE 1'),
);
const action = pick('CASCADE', 'CASCADE', 'SET NULL', 'NO ACTION');
const type = pick('', 'TEXT', 'INT', 'REAL', 'TEXT COLLATE NOCASE');
const constraint = fc.oneof(
  often(3, pick('')),
  often(
    2,
    pick(
      'UNIQUE',
      'UNIQUE ON CONFLICT REPLACE',
      'DEFAULT 7',
      'NOT NULL ON CONFLICT REPLACE DEFAULT 3',
    ),
  ),
  often(2, sql`REFERENCES ${table} ON DELETE ${action} ON UPDATE ${action}`),
);
const rest = sql`b ${type} ${constraint}, c ${type}${pick('', '', ', g AS (b || c)', ', g AS (a) STORED', ', rowid')}`;
const body = fc.oneof(
  often(
    3,
    sql`(a INTEGER PRIMARY KEY ${pick('', 'AUTOINCREMENT', 'ON CONFLICT REPLACE')}, ${rest})`,
  ),
  often(2, sql`(a ${type} ${pick('', '', 'PRIMARY KEY')}, ${rest})`),
  often(
    2,
    sql`(a ${type}, ${rest}, PRIMARY KEY (${pick('a', 'c, a DESC', 'a COLLATE NOCASE')})) WITHOUT ROWID`,
  ),
  often(1, pick('(a ANY UNIQUE, b ANY, c TEXT) STRICT')),
);

const insert = (name) =>
  sql`${pick('INSERT', 'INSERT OR IGNORE', 'REPLACE')} INTO ${name} (a, b, c) VALUES ${row}, ${row}`;
const changeOfRows = fc.oneof(
  often(3, insert(table)),
  often(
    1,
    sql`INSERT INTO ${table} (a, b, c) VALUES ${row} ON CONFLICT DO UPDATE SET ${column} = ${value}`,
  ),
  often(1, sql`INSERT OR IGNORE INTO ${table} (a, b, c) SELECT c, b, a FROM ${table}`),
  often(
    3,
    sql`UPDATE ${pick('', 'OR REPLACE', 'OR IGNORE')} ${table} SET ${column} = ${fc.oneof(value, column, pick('a + 1'))} ${where}`,
  ),
  often(1, sql`UPDATE ${table} SET _rowid_ = _rowid_ + 20 ${where}`),
  often(3, sql`DELETE FROM ${table} ${where}`),
);

const text = pick("'red fox'", "'blue whale'", "'red whale and fox'");
const virtual = pick('own', 'old', 'bare');
const changeOfVirtual = fc.oneof(
  sql`INSERT INTO ${virtual} (rowid, body) VALUES (${small}, ${text})`,
  sql`DELETE FROM ${pick('own', 'old', 'bare', 'box')} WHERE rowid ${pick('=', '>')} ${small}`,
  sql`UPDATE ${virtual} SET body = ${text} WHERE rowid = ${small}`,
  sql`REPLACE INTO box VALUES (${small}, -0.1, ${small}, ${value})`,
  pick(
    "INSERT INTO own (own) VALUES ('optimize')",
    "INSERT INTO search (search) VALUES ('rebuild')",
  ),
);
const virtualTable = pick(
  "CREATE VIRTUAL TABLE own USING fts5(body); INSERT INTO own VALUES ('red fox'), ('whale')",
  "CREATE VIRTUAL TABLE old USING fts4(body); INSERT INTO old VALUES ('red fox'), ('whale')",
  "CREATE VIRTUAL TABLE bare USING fts5(body, content='', contentless_delete=1); INSERT INTO bare VALUES ('fox')",
  'CREATE VIRTUAL TABLE box USING rtree(id, low, high, +label); INSERT INTO box VALUES (1, 0.1, 2, 3)',
);

/** A table with a full-text index that triggers keep up. */
const SEARCH = `CREATE TABLE doc (a INTEGER PRIMARY KEY, b, c);
  CREATE VIRTUAL TABLE search USING fts5(b, content=doc, content_rowid=a);
  CREATE TRIGGER doc_insert AFTER INSERT ON doc BEGIN INSERT INTO search (rowid, b) VALUES (new.a, new.b); END;
  CREATE TRIGGER doc_delete AFTER DELETE ON doc BEGIN INSERT INTO search (search, rowid, b) VALUES ('delete', old.a, old.b); END;
  CREATE TRIGGER doc_update AFTER UPDATE OF b ON doc BEGIN
    INSERT INTO search (search, rowid, b) VALUES ('delete', old.a, old.b); INSERT INTO search (rowid, b) VALUES (new.a, new.b); END;
  INSERT INTO doc (b) VALUES ('red fox'), ('whale'), ('blue fox')`;
const changeOfDoc = fc.oneof(
  sql`INSERT INTO doc (b) VALUES (${text})`,
  sql`UPDATE doc SET ${pick('b', 'c')} = ${text} WHERE a = ${small}`,
  sql`DELETE FROM doc WHERE a % 3 = ${small} % 3`,
);

const object = fc.oneof(
  sql`CREATE ${pick('', 'UNIQUE')} INDEX ${pick('i', 'j')} ON ${table} (${pick('c', 'lower(c) DESC, b', 'c COLLATE NOCASE')}) ${pick('', 'WHERE a > 2')}`,
  sql`CREATE VIEW ${pick('x', 'y')} AS SELECT a, b FROM ${pick('', 'main.')}${table}`,
  sql`CREATE TRIGGER ${pick('p', 'q')} ${pick('AFTER', 'BEFORE')} ${pick('INSERT', 'DELETE', 'UPDATE', 'UPDATE OF c')} ON ${table}
    BEGIN ${fc.oneof(changeOfRows, changeOfDoc, pick('SELECT RAISE(IGNORE)'))}; END`,
  virtualTable,
);
const changeOfSchema = fc.oneof(
  often(3, object),
  sql`CREATE TABLE ${pick('t', 'z')} ${body}`,
  sql`CREATE TABLE z AS SELECT * FROM ${table}`,
  often(
    2,
    fc.oneof(
      sql`DROP TABLE ${pick(...TABLES, 'z', 'own', 'box', 'bare')}`,
      pick('DROP INDEX i', 'DROP VIEW x', 'DROP TRIGGER p'),
    ),
  ),
  sql`ALTER TABLE ${pick(...TABLES, 'z', 'own', 'box')} RENAME TO ${pick('t', 'z')}`,
  sql`ALTER TABLE t RENAME TO z; ALTER TABLE u RENAME TO t; ALTER TABLE z RENAME TO ${pick('u')}`,
  sql`ALTER TABLE ${table} RENAME ${column} TO d`,
  sql`ALTER TABLE ${table} DROP ${pick('b', 'c', 'd', 'g')}`,
  often(
    2,
    withTable(
      (name) =>
        sql`ALTER TABLE ${name} ADD d ${type} ${pick('', 'DEFAULT 5', 'DEFAULT word')}; UPDATE ${name} SET d = ${value} ${where}`,
    ),
  ),
  often(
    2,
    withTable(
      (
        name,
      ) => sql`CREATE TABLE new ${body}; INSERT OR IGNORE INTO new (a, b, c) SELECT a, b, c FROM ${name} ${where};
      DROP TABLE ${name}; ALTER TABLE new RENAME TO ${name}`,
    ),
  ),
  fc.oneof(sql`PRAGMA user_version = ${small}`, pick('ANALYZE', 'ANALYZE t')),
);

export const writeOfRows = fc.oneof(
  often(6, changeOfRows),
  often(2, changeOfVirtual),
  often(2, changeOfDoc),
);
const statement = fc.oneof(often(3, writeOfRows), often(2, changeOfSchema));

export const script = fc.oneof(
  often(12, statement),
  often(
    4,
    fc.array(statement, { minLength: 2, maxLength: 3 }).map((all) => all.join(';\n')),
  ),
  often(1, pick('VACUUM')),
);

/** Statements to be run one by one, whether or not each succeeds. */
export const database = fc
  .tuple(
    pick('PRAGMA journal_mode = DELETE', 'PRAGMA journal_mode = WAL', 'PRAGMA auto_vacuum = FULL'),
    ...TABLES.map((name) => body.map((it) => `CREATE TABLE ${name} ${it}`)),
    pick(SEARCH),
    fc.array(insert(table), { minLength: 12, maxLength: 16 }),
    fc.array(fc.oneof(object, virtualTable), { minLength: 2, maxLength: 8 }),
  )
  .map((parts) => parts.flat());
