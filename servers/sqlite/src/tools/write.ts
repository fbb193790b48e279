import { ADDS, ALTERS, ToolError } from '@tenon-mcp/protocol';
import * as z from 'zod';
import { describeLosses } from '../database/losses.ts';
import type { Write } from '../database/write.ts';
import { defineTool } from '../define.ts';
import { excerpt } from '../sql/errors.ts';
import { queryInput } from './input.ts';

const QUERY_SHOWN = 1000;
const Confirmation = z.object({ confirm: z.boolean().meta({ title: 'Go ahead' }) });

export const writeQuery = defineTool({
  name: 'write_query',
  title: 'Write',
  description:
    'Change data or schema. Several statements run as one transaction. DROP, and DELETE or UPDATE of every row, need confirmation.',
  input: z.object({
    ...queryInput,
    dryRun: z.boolean().optional().describe('Report what would happen, and keep nothing'),
    confirm: z.boolean().optional().describe('Set only after a refusal, once the user has agreed'),
  }),
  annotations: ALTERS,
  async prepare({ confirm, ...write }, { ask, engine, questions, signal }): Promise<Write> {
    if (write.dryRun) return write;
    // Where the user can be asked, the model's word for it is not taken.
    if (!ask.can('elicitation')) return { ...write, approved: confirm ? 'all' : undefined };
    const losses = await engine.rehearse(write, signal);
    if (losses.length > 0) {
      const key = JSON.stringify([write, losses.map(({ statement }) => statement)]);
      const question = `This would ${describeLosses(losses)}. Go ahead?\n\n${excerpt(write.query, QUERY_SHOWN)}`;
      const answer = await ask.user('confirm', questions.keep(key, question), Confirmation);
      questions.forget(key);
      if (!answer?.confirm) throw new ToolError('The user declined. Nothing was changed.');
    }
    return { ...write, approved: losses.map(({ statement }) => statement) };
  },
  run: (write, { engine, signal }): Promise<string> => engine.write(write, signal),
});

export const createTable = defineTool({
  name: 'create_table',
  title: 'Create a table',
  description: 'Run CREATE TABLE, and any CREATE INDEX after it.',
  input: z.object({ query: z.string() }),
  annotations: ADDS,
  async run({ query }, { engine, signal }): Promise<string> {
    await engine.write({ query, onlyCreatesTables: true }, signal);
    return 'Table created successfully';
  },
});
