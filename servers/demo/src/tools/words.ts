import { defineTool, READS } from '@tenon-mcp/protocol';
import * as z from 'zod';
import { countWords } from '../text/count-words.ts';

export const sayHello = defineTool({
  name: 'say_hello',
  title: 'Say hello',
  description: 'Greet someone by name.',
  input: z.object({ name: z.string().max(1000) }),
  annotations: READS,
  run: ({ name }) => `hello ${name}, from the server!`,
});

export const wordCount = defineTool({
  name: 'word_count',
  title: 'Count words',
  description: 'Count the words in a text.',
  input: z.object({ text: z.string() }),
  annotations: READS,
  async run({ text }, { progress, signal }): Promise<string> {
    const count = await countWords(text, (done) => {
      signal.throwIfAborted();
      progress(done, text.length);
    });
    return count === 1 ? '1 word' : `${count} words`;
  },
});
