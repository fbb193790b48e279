#!/usr/bin/env node
import {
  milliseconds,
  pathGlobs,
  runServer,
  UNPROTECT_FLAG,
  UsageError,
} from '@tenon-mcp/protocol/cli';
import manifest from '../package.json' with { type: 'json' };
import { GitError } from './process/git.ts';
import { createGitServer } from './server.ts';

runServer({
  name: 'tenon-git',
  version: manifest.version,
  description: manifest.description,
  flags: {
    repository: {
      type: 'string',
      short: 'r',
      multiple: true,
      value: 'path',
      description: 'Allow this repository, or those in this folder (repeatable)',
    },
    'read-only': { type: 'boolean', description: 'Offer only the tools that read' },
    'allow-remote': { type: 'boolean', description: 'Offer fetch, pull and push' },
    'ignore-roots': { type: 'boolean', description: "Do not follow the client's roots" },
    unprotect: {
      ...UNPROTECT_FLAG,
      description: 'Treat credential files that match as ordinary ones (repeatable)',
    },
    timeout: {
      type: 'string',
      value: 'seconds',
      description: 'Stop a git command after this long (300)',
    },
    verbose: { type: 'boolean', short: 'v', description: 'Log each git command to standard error' },
  },
  create({ flags }) {
    const { repository: directories = [] } = flags;
    if (directories.includes('')) throw new UsageError('A repository is an empty string.');
    return createGitServer({
      directories,
      readOnly: flags['read-only'],
      allowRemote: flags['allow-remote'],
      // Over HTTP, roots alone would let any client choose its own repositories.
      ignoreRoots: flags['ignore-roots'] || (flags.http && directories.length === 0),
      unprotect: pathGlobs('unprotect', flags.unprotect),
      timeoutMs: milliseconds('timeout', flags.timeout ?? '300'),
      isVerbose: flags.verbose ?? false,
    }).catch((error: unknown) => {
      throw error instanceof GitError ? new UsageError(error.message) : error;
    });
  },
});
