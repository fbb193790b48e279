import { once } from 'node:events';
import * as z from 'zod';
import {
  createServer,
  definePrompt,
  defineResource,
  defineResourceTemplate,
  defineTool,
  ToolError,
} from '../../src/index.ts';

const tool = (name, rest) => defineTool({ name, description: name, ...rest });

export const everyContentType = [
  { type: 'text', text: 'words' },
  { type: 'image', data: 'AAAA', mimeType: 'image/png' },
  { type: 'audio', data: 'BBBB', mimeType: 'audio/wav' },
  { type: 'resource_link', uri: 'notes://today', name: 'today' },
  { type: 'resource', resource: { uri: 'notes://today', text: 'rain' } },
];

/** A server with one of everything. */
export function showcase(options = {}) {
  return createServer({
    name: 'showcase',
    version: '1.2.3',
    instructions: 'Try everything.',
    tools: [
      tool('echo', { input: z.object({ text: z.string() }), run: ({ text }) => text }),
      tool('media', {
        title: 'Media',
        annotations: { readOnlyHint: true },
        run: () => everyContentType,
      }),
      tool('point', { output: z.object({ x: z.number() }), run: () => ({ x: 1 }) }),
      tool('numbers', { output: z.array(z.number()), run: () => [1, 2] }),
      tool('refuse', {
        run() {
          throw new ToolError('Try a smaller one.');
        },
      }),
      tool('busy', {
        run(_, { progress, log }) {
          progress(1, 2, 'half');
          progress(1, 2);
          progress(2, 2);
          log('debug', 'detail');
          log('error', { trouble: true });
          return 'done';
        },
      }),
      tool('wait', {
        async run(_, { signal, progress }) {
          await once(signal, 'abort');
          progress(1);
          return 'too late';
        },
      }),
      tool('touch', {
        run(_, { resourceUpdated }) {
          resourceUpdated('notes://today');
          return 'touched';
        },
      }),
      tool('interview', {
        prepare: (_, { ask }) =>
          Promise.all([
            ask.can('elicitation') &&
              ask.user(
                'who',
                'Who are you?',
                z.object({
                  name: z.string(),
                  age: z.int().min(0).optional(),
                  colour: z
                    .union([
                      z.literal('r').meta({ title: 'Red' }),
                      z.literal('g').meta({ title: 'Green' }),
                    ])
                    .optional(),
                }),
              ),
            ask.can('elicitation.url') && ask.visit('page', 'Sign in.', 'https://example.com/in'),
            ask.model('poem', {
              messages: [{ role: 'user', content: [{ type: 'text', text: 'A poem' }] }],
              maxTokens: 9,
            }),
            ask.roots(),
          ]),
        run: (answers) => JSON.stringify(answers),
      }),
    ],
    prompts: [
      definePrompt({
        name: 'repeat',
        description: 'Repeat a word.',
        input: z.object({ word: z.string().describe('What to say'), times: z.int().default(1) }),
        complete: { word: (typed) => Array.from({ length: 150 }, (_, n) => `${typed}${n}`) },
        run: ({ word, times }) => [word.repeat(times), { role: 'assistant', content: 'Again?' }],
      }),
      definePrompt({ name: 'media', run: () => everyContentType }),
    ],
    resources: [
      defineResource({ uri: 'notes://today', name: 'today', ttlMs: 500, run: () => 'rain' }),
      defineResourceTemplate({
        uriTemplate: 'shelf://{shelf}/{+item}',
        name: 'item',
        mimeType: 'application/octet-stream',
        complete: { item: (_, context) => [`${context.arguments.shelf}-1`] },
        list: () => [{ uri: 'shelf://a/b', name: 'b' }],
        run: ({ shelf, item }) => (shelf === 'empty' ? undefined : Buffer.from(item)),
      }),
    ],
    ...options,
  });
}

export const allCapabilities = { roots: {}, sampling: {}, elicitation: { form: {}, url: {} } };

export function answerAnything({ method, params }) {
  if (method === 'roots/list') return { roots: [{ uri: 'file:///work' }] };
  if (method === 'sampling/createMessage') {
    return { role: 'assistant', model: 'm', content: { type: 'text', text: 'Roses' } };
  }
  return params.mode === 'url'
    ? { action: 'accept' }
    : { action: 'accept', content: { name: 'N' } };
}
