import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { ENDLESS, makeDatabase, SHOP, start } from './support/server.ts';

const DATA = `${SHOP}
  CREATE TABLE orders (id INTEGER PRIMARY KEY, total, note);
  ${ENDLESS} INSERT INTO orders (total) SELECT i FROM n LIMIT 900;
  CREATE INDEX by_total ON orders (total);
  CREATE TRIGGER noted AFTER UPDATE OF note ON orders WHEN 0 BEGIN SELECT 1; END;
  CREATE TABLE account (name PRIMARY KEY ON CONFLICT REPLACE); INSERT INTO account VALUES ('a'), ('b');
  CREATE TABLE entry (account REFERENCES account ON DELETE CASCADE);
  ${ENDLESS} INSERT INTO entry SELECT iif(i > 1, 'a', 'b') FROM n LIMIT 300;
  CREATE VIEW v AS SELECT * FROM purchase;
  CREATE TRIGGER d INSTEAD OF DELETE ON v BEGIN DELETE FROM purchase WHERE id = old.id; END;
  CREATE TABLE node (id INTEGER PRIMARY KEY, parent REFERENCES node ON DELETE CASCADE, label);
  INSERT INTO node VALUES (1, NULL, 'top'), (2, 1, NULL), (3, 2, NULL);
  CREATE VIRTUAL TABLE words USING fts5(a, content=''); INSERT INTO words VALUES ('x'), ('y');
  CREATE VIRTUAL TABLE pages USING fts4(a); INSERT INTO pages VALUES ('x'), ('y');
  CREATE TABLE "a ""b" (c); INSERT INTO "a ""b" VALUES (1);`;

const rebuild = (select, columns = 'id INTEGER PRIMARY KEY, total TEXT, note') =>
  `CREATE TABLE new (${columns}); INSERT INTO new ${select}; DROP TABLE orders; ALTER TABLE new RENAME TO orders`;
const LOST = 'drop the index "by_total"; drop the trigger "noted"';

it('refuses a sweeping loss, by its measured effect, until the call confirms it', async () => {
  const path = makeDatabase(DATA);
  const before = readFileSync(path);
  const { fails, write } = await start(path);
  for (const [query, effect] of [
    ['DELETE FROM orders WHERE id <> 7', 'delete 899 of 900 rows of "orders"'],
    ['DELETE FROM orders WHERE id > 449', 'delete 451 of 900 rows of "orders"'],
    [
      'DELETE FROM orders WHERE id > 2; DELETE FROM orders',
      'delete every row of "orders" (900 rows)',
    ],
    [
      'DELETE FROM orders WHERE id <= 300; UPDATE orders SET total = 0 WHERE id > 600',
      'delete 300 of 900 rows of "orders"; update 300 of 900 rows of "orders"',
    ],
    [
      "DELETE FROM account WHERE name = 'a'",
      'delete 299 of 300 rows of "entry"; delete 1 of 2 rows of "account"',
    ],
    [
      "INSERT INTO account VALUES ('a')",
      'delete 299 of 300 rows of "entry"; delete 1 of 2 rows of "account"; insert 1 row into "account"',
    ],
    [
      'DELETE FROM main.[CUSTOMER] WHERE 1 = 1 RETURNING id',
      'delete every row of "customer" (3 rows); delete every row of "purchase" (3 rows)',
    ],
    [
      'WITH a AS (SELECT 1) UPDATE OR IGNORE purchase SET total = 0 WHERE id > 0',
      'update every row of "purchase" (3 rows)',
    ],
    ['DELETE FROM node WHERE parent IS NULL', 'delete every row of "node" (3 rows)'],
    [
      'REPLACE INTO customer (id, name) VALUES (1, 1), (2, 2)',
      'delete every row of "purchase" (3 rows); update 2 of 3 rows of "customer"',
    ],
    [
      'INSERT INTO purchase SELECT * FROM purchase WHERE 1 ON CONFLICT DO UPDATE SET total = 0',
      'update every row of "purchase" (3 rows)',
    ],
    ['DELETE FROM v WHERE id', 'delete every row of "purchase" (3 rows)'],
    ["INSERT INTO words (words) VALUES ('delete-all')", 'delete every row of "words" (2 rows)'],
    ["UPDATE pages SET a = ''", 'update every row of "pages" (2 rows)'],
    ['DROP TABLE pages', 'drop the table "pages" with its 2 rows'],
    ['DROP TABLE IF EXISTS "a ""b"', 'drop the table "a \\"b" with its 1 row'],
    [
      'DROP TABLE customer',
      'delete every row of "purchase" (3 rows); drop the table "customer" with its 3 rows',
    ],
    ['ALTER TABLE purchase RENAME TO p; DROP TABLE p', 'drop the table "purchase" with its 3 rows'],
    [
      'DROP TABLE "a ""b"; CREATE TABLE "a ""b" (c)',
      'rebuild the table "a \\"b", keeping 0 of its 1 row',
    ],
    ['ALTER TABLE node DROP label; ALTER TABLE node ADD label', 'update 1 of 3 rows of "node"'],
    ['ALTER TABLE customer DROP COLUMN city', 'drop the column "city" of "customer"'],
    [
      rebuild('SELECT * FROM orders LIMIT 9'),
      `rebuild the table "orders", keeping 9 of its 900 rows; ${LOST}`,
    ],
    [
      rebuild('SELECT id, note, total FROM orders'),
      `rebuild the table "orders", keeping 0 of its 900 rows, with 900 new or changed rows; ${LOST}`,
    ],
    [
      rebuild('SELECT id, total FROM orders', 'id INTEGER PRIMARY KEY, total'),
      `drop the column "note" of "orders"; ${LOST}; rebuild the table "orders", keeping all of its 900 rows`,
    ],
  ]) {
    expect(await write(query, { dryRun: true })).toMatchObject({
      would: effect,
      needs_confirmation: true,
    });
    expect(await fails('write_query', query)).toContain(`This would ${effect}. If the user agrees`);
  }
  expect(readFileSync(path).equals(before)).toBe(true);
  expect(await write('DELETE FROM orders WHERE id <> 7', { confirm: true })).toEqual({
    affected_rows: 899,
    effect: 'Deleted 899 of 900 rows of "orders"',
    change: 1,
  });
});

it('says what any other script did, and asks nothing', async () => {
  const { write, ok } = await start(makeDatabase(DATA));
  for (const [query, effect] of [
    ['DELETE FROM orders WHERE id > 450', 'Deleted 450 of 900 rows of "orders"'],
    ['DELETE FROM orders WHERE id = 1', 'Deleted 1 row of "orders"'],
    ['DELETE FROM purchase LIMIT 2', 'Deleted 2 of 3 rows of "purchase"'],
    ['DELETE FROM "a ""b"', 'Deleted 1 row of "a \\"b"'],
    ['UPDATE orders SET total = max(total, 3)', 'Updated 2 rows of "orders"'],
    [
      'ALTER TABLE orders ADD tax DEFAULT 0; UPDATE orders SET tax = total / 2',
      'Added the column "tax" to "orders"; filled new columns in 899 rows of "orders"',
    ],
    [
      'ALTER TABLE node RENAME parent TO up; ALTER TABLE node RENAME TO tree',
      'Renamed "node" to "tree"; renamed the column "parent" of "tree" to "up"',
    ],
    [
      'DROP INDEX by_customer; DROP VIEW v',
      'Dropped the index "by_customer"; dropped the view "v"; dropped the trigger "d"',
    ],
    [
      rebuild('SELECT * FROM orders'),
      'Dropped the index "by_total"; dropped the trigger "noted"; rebuilt the table "orders", keeping all of its 900 rows',
    ],
    [
      'CREATE TABLE t AS SELECT * FROM customer; PRAGMA user_version = 2',
      'Created the table "t" with 3 rows; set user_version to 2',
    ],
    ["INSERT INTO pages VALUES ('z')", 'Inserted 1 row into "pages"'],
    [
      'CREATE TABLE t AS SELECT * FROM customer; DELETE FROM t; DROP TABLE t; DROP TABLE IF EXISTS missing',
      undefined,
    ],
    ['CREATE TEMP TABLE customer AS SELECT * FROM customer; DELETE FROM customer', undefined],
  ]) {
    const reply = await write(query);
    expect([reply.effect, 'change' in reply]).toEqual([effect, effect !== undefined]);
    if (effect) await ok('undo_change', {});
  }
});

it('bounds the effect of a script on many tables, and names the worst first', async () => {
  const { write } = await start(makeDatabase());
  const tables = Array.from({ length: 300 }, (_, n) => `CREATE TABLE t${n} (a);`).join('');
  const { would } = await write(`${tables} DROP TABLE purchase`, { dryRun: true });
  expect(would).toMatch(/^drop the table "purchase".{1000,1500}; and \d+ more$/);
});
