import { defineTool, READS } from '@tenon-mcp/protocol';
import * as z from 'zod';

export const greet = defineTool({
  name: 'greet',
  title: 'Greet',
  description: 'Greet someone by name.',
  input: z.object({ name: z.string() }),
  annotations: READS,
  run: ({ name }): string => `Hello, ${name}!`,
});
