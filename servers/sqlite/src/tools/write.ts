import { ADDS, ALTERS, ToolError } from '@tenon-mcp/protocol';
import * as z from 'zod';
import type { Stake } from '../database/stake.ts';
import type { Write } from '../database/write.ts';
import { defineTool } from '../define.ts';
import { questionKey } from '../notes/open-questions.ts';
import { excerpt } from '../sql/errors.ts';
import { queryInput } from './input.ts';

const QUERY_SHOWN = 1000;
const CHANGED = 'The data has changed since the user was asked.';

/** An answer holds only for the very question that got it, so the form tells states of the data apart. */
function confirmation({ digest }: Stake): z.ZodObject<{ confirm: z.ZodBoolean }> {
  const description = `For the data as it is now (${digest.slice(0, 12)})`;
  return z.object({ confirm: z.boolean().meta({ title: 'Go ahead', description }) });
}

function describe({ description }: Stake): string {
  return description
    ? `This would ${description}.`
    : 'This no longer reaches every row, nor drops anything.';
}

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
  async prepare(
    { confirm, ...write },
    { ask, engine, questions, principal, signal },
  ): Promise<{ write: Write; key: string; canAsk: boolean }> {
    const call = { key: questionKey(principal, write), canAsk: ask.can('elicitation') };
    if (write.dryRun) return { ...call, write };
    // Where the user can be asked, the model's word for it is not taken.
    if (!call.canAsk) {
      const approved = confirm ? (questions.get(call.key) ?? 'all') : undefined;
      return { ...call, write: { ...write, approved } };
    }
    const stake = await engine.rehearse(write, { principal, signal });
    // A question stays open when its loss is gone, or a no that is on its way would go unheard.
    if (stake.description || questions.get(call.key)) {
      questions.keep(call.key, stake);
      const question = `${stake.description ? '' : `${CHANGED} `}${describe(stake)} Go ahead?\n\n${excerpt(write.query, QUERY_SHOWN)}`;
      const answer = await ask.user('confirm', question, confirmation(stake));
      if (!answer?.confirm) throw new ToolError('The user declined. Nothing was changed.');
    }
    return { ...call, write: { ...write, approved: stake } };
  },
  async run({ write, key, canAsk }, { engine, questions, principal, signal }): Promise<string> {
    const outcome = await engine.write(write, { principal, signal });
    if (typeof outcome === 'string') {
      if (!write.dryRun) questions.forget(key);
      return outcome;
    }
    questions.keep(key, outcome.stake);
    const cause = write.approved ? 'The data has changed since it was looked at. ' : '';
    const next = canAsk
      ? 'Call again, and the user will be asked.'
      : 'If the user agrees to that, call again with confirm: true.';
    throw new ToolError(`${cause}${describe(outcome.stake)} ${next} Nothing was changed.`);
  },
});

export const createTable = defineTool({
  name: 'create_table',
  title: 'Create a table',
  description: 'Run CREATE TABLE, and any CREATE INDEX after it.',
  input: z.object({ query: z.string() }),
  annotations: ADDS,
  // A script that only creates has no loss to approve.
  run: async ({ query }, { engine, principal, signal }): Promise<string> =>
    (await engine.write({ query, onlyCreatesTables: true }, { principal, signal })) as string,
});
