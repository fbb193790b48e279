import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { milliseconds, runServer, UsageError, wholeNumber } from '@tenon-mcp/protocol/cli';
import manifest from '../package.json' with { type: 'json' };
import { createSqliteServer } from './server.ts';
import { QueryError } from './sql/errors.ts';

runServer({
  name: 'tenon-sqlite',
  version: manifest.version,
  description: manifest.description,
  operands: '[path]',
  flags: {
    'db-path': {
      type: 'string',
      value: 'path',
      description: 'The database (./sqlite_mcp_server.db)',
    },
    'read-only': { type: 'boolean', description: 'Offer only the tools that read' },
    timeout: { type: 'string', value: 'seconds', description: 'Stop a query after this long (30)' },
    'max-rows': { type: 'string', value: 'n', description: 'The most rows in a reply (1000)' },
  },
  create({ flags, operands }) {
    const [path = 'sqlite_mcp_server.db', ...others] = [flags['db-path'] ?? [], operands].flat();
    if (others.length > 0) throw new UsageError('Name one database.');
    if (path === '' || path === ':memory:') throw new UsageError('The database must be a file.');
    try {
      return createSqliteServer({
        path: resolve(path.replace(/^~(?=[\\/])/, homedir)),
        readOnly: flags['read-only'] ?? false,
        timeoutMs: milliseconds('timeout', flags.timeout ?? '30'),
        maxRows: wholeNumber('max-rows', flags['max-rows'] ?? '1000', 1, 1_000_000),
      });
    } catch (error) {
      throw error instanceof QueryError ? new UsageError(error.message) : error;
    }
  },
});
