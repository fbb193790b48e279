#!/usr/bin/env node
import { createServer } from '@tenon-mcp/protocol';
import { runServer, UsageError } from '@tenon-mcp/protocol/cli';
import { connectRedis } from '@tenon-mcp/redis';
import manifest from '../package.json' with { type: 'json' };
import { bell, toolsOn } from './tools.ts';

const name = 'cluster-example';
const { version, description } = manifest;

runServer({
  name,
  version,
  description,
  async create({ flags }) {
    const { REDIS_URL: url } = process.env;
    if (!url) throw new UsageError('Set REDIS_URL, such as redis://127.0.0.1:6379.');
    const shared = await connectRedis({ url, name }).catch(({ message }: Error) => {
      throw new UsageError(message);
    });
    const tools = toolsOn(flags.instance ?? 'this instance');
    return createServer({ name, version, tools, resources: [bell], ...shared });
  },
});
