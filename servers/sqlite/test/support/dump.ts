import Database from 'better-sqlite3';

const quote = (name) => `"${name.replaceAll('"', '""')}"`;

/** Runs SQL as another program would. */
export function change(path, sql) {
  const database = new Database(path);
  try {
    database.unsafeMode().exec(sql);
  } finally {
    database.close();
  }
}

/** All that `.dump --preserve-rowids` shows, with each value's storage class and bytes, and the header. */
export function dump(path) {
  const database = new Database(path);
  const all = (sql, ...args) => database.prepare(sql).raw().safeIntegers().all(args);
  const rowsOf = (table) => {
    const columns = all('SELECT name FROM pragma_table_xinfo(?)', table).flat().map(quote);
    const values = columns.map(
      (it) => `iif(typeof(${it}) = 'text', 'text ' || hex(${it}), quote(${it}))`,
    );
    const [[isClustered]] = all('SELECT wr FROM pragma_table_list(?)', table);
    const rows = all(
      `SELECT ${isClustered ? 0 : '_rowid_'}, ${values} FROM ${quote(table)} NOT INDEXED`,
    );
    return rows.map((row) => `${table}: ${row.join(', ')}`);
  };
  try {
    const objects = all(
      "SELECT name, tbl_name, sql, type = 'table' AND rootpage > 0 FROM sqlite_schema",
    );
    return [
      ...['user_version', 'application_id', 'integrity_check'].map(
        (name) => `${name} ${all(`PRAGMA ${name}`)}`,
      ),
      ...objects.flatMap(([name, table, sql, hasRows]) => [
        `${name} of ${table}: ${sql}`,
        ...(hasRows ? rowsOf(name) : []),
      ]),
    ];
  } finally {
    database.close();
  }
}
