#!/usr/bin/env node
import { runServer, UsageError } from '@tenon-mcp/protocol/cli';
import manifest from '../package.json' with { type: 'json' };
import { GoogleDocs } from './google-docs.ts';
import { createDocsServer } from './server.ts';

runServer({
  name: 'google-docs',
  version: manifest.version,
  description: manifest.description,
  flags: { 'api-url': { type: 'string', value: 'url', description: 'A stand-in for the API' } },
  create({ flags }) {
    const token = process.env.GOOGLE_ACCESS_TOKEN?.trim() ?? '';
    // A header with other characters makes fetch throw an error that quotes it.
    if (!/^[!-~]+$/.test(token))
      throw new UsageError('Set GOOGLE_ACCESS_TOKEN to an access token.');
    return createDocsServer(new GoogleDocs(token, flags['api-url']));
  },
});
