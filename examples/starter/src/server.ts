import { createServer } from '@tenon-mcp/protocol';
import manifest from '../package.json' with { type: 'json' };
import { greet } from './greet.ts';

export const server = createServer({
  name: 'starter-server',
  version: manifest.version,
  tools: [greet],
});
