import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createServer, defineTool } from '@tenon-mcp/protocol';
import { runServer } from '@tenon-mcp/protocol/cli';
import * as z from 'zod';

const tool = (name, run) => defineTool({ name, description: name, run });

runServer({
  name: 'process-server',
  version: '4.5.6',
  description: 'A server for the tests of a real process.',
  flags: { mark: { type: 'string', value: 'file', description: 'Where to leave a mark' } },
  create: ({ flags }) =>
    (flags.mark ? undefined : console.log('starting')) ??
    createServer({
      name: 'process-server',
      version: '4.5.6',
      onRequest: ({ name }) => name === 'it' && console.error('onRequest heard of it'),
      tools: [
        defineTool({
          name: 'it',
          description: 'Asks first.',
          prepare: (_, { ask }) => ask.user('sure', 'Sure?', z.object({})),
          run: () => 'confirmed',
        }),
        tool('chatter', () => {
          console.log('a banner');
          process.stdout.write('more noise');
          return 'said';
        }),
        tool('slow', (_, { progress }) => progress(1) ?? sleep(200, 'finished')),
        tool('endless', () => new Promise(() => setInterval(() => {}, 1000))),
        tool('careful', async (_, { signal }) => {
          await once(signal, 'abort');
          await sleep(100);
          writeFileSync(flags.mark, 'tidied');
          return '';
        }),
      ],
    }),
});
