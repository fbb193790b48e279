import { pathGlobs, runServer, UNPROTECT_FLAG, UsageError } from '@tenon-mcp/protocol/cli';
import { HISTORY_FLAGS, historySettings, runHistoryCommand } from '@tenon-mcp/protocol/history';
import manifest from '../package.json' with { type: 'json' };
import { historyCommands } from './commands.ts';
import { createFilesystemServer } from './server.ts';

runServer({
  name: 'tenon-filesystem',
  version: manifest.version,
  description: manifest.description,
  operands: '[directory...]',
  flags: {
    'read-only': { type: 'boolean', description: 'Offer only the tools that read' },
    'allow-delete': { type: 'boolean', description: 'Offer delete_path' },
    'allow-git-writes': { type: 'boolean', description: 'Allow changes inside .git' },
    deny: {
      type: 'string',
      multiple: true,
      value: 'glob',
      description: 'Hide these paths (repeatable)',
    },
    unprotect: UNPROTECT_FLAG,
    'ignore-roots': { type: 'boolean', description: "Do not follow the client's roots" },
    ...HISTORY_FLAGS,
  },
  command: ({ flags, operands }): Promise<string | undefined> =>
    runHistoryCommand(flags, historyCommands(operands)),
  create({ flags, operands }) {
    // An unset variable in a host's configuration must not come to mean the working directory.
    if (operands.includes('')) throw new UsageError('A directory is an empty string.');
    if (flags.http && operands.length === 0) {
      throw new UsageError(
        'Over HTTP, name a directory: roots would let any client choose its own.',
      );
    }
    return createFilesystemServer({
      directories: operands,
      readOnly: flags['read-only'],
      allowDelete: flags['allow-delete'],
      allowGitWrites: flags['allow-git-writes'],
      deny: pathGlobs('deny', flags.deny),
      unprotect: pathGlobs('unprotect', flags.unprotect),
      ignoreRoots: flags['ignore-roots'],
      history: historySettings(flags),
      noHistory: flags['no-history'],
    });
  },
});
