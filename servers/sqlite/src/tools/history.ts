import { ALTERS, READS } from '@tenon-mcp/protocol';
import * as z from 'zod';
import { defineTool } from '../define.ts';
import type { UndoRequest } from '../engine/engine.ts';
import { type Question, questionOf } from '../notes/open-questions.ts';
import { askUser, confirmInput, refusal } from './confirm.ts';

interface Call {
  undo: UndoRequest;
  question: Question;
  canAsk: boolean;
}

export const listChanges = defineTool({
  name: 'list_changes',
  title: 'List changes',
  description: 'Recent changes to the database, newest first: id, time and effect.',
  input: z.object({
    path: z.string().optional().describe("Only this table's changes"),
    offset: z.int().min(0).default(0).describe('Where a cut reply said to go on'),
  }),
  annotations: READS,
  run: ({ path, offset }, { engine }): string => engine.listChanges(path, offset),
});

export const undoChange = defineTool({
  name: 'undo_change',
  title: 'Undo a change',
  description:
    'Take a change back, rows and schema. Without an id, your latest; repeat to go further back. Undo an undo to redo.',
  input: z.object({
    id: z.int().min(1).optional(),
    force: z
      .boolean()
      .default(false)
      .describe('After a refusal: record later work, and go over it'),
    confirm: confirmInput,
  }),
  annotations: ALTERS,
  // Only an undo that cannot be recorded needs confirming, which is not known until it has been tried.
  async prepare({ id, force, confirm }, { ask, questions, principal }): Promise<Call> {
    const question = questionOf(principal, { query: 'undo', params: [id ?? null, force] });
    const [stake, canAsk] = [questions.get(question), ask.can('elicitation')];
    if (stake && canAsk) await askUser(ask, stake, `Undo change ${stake.digest}`);
    const confirmed = stake ? (canAsk || confirm) && Number(stake.digest) : !canAsk && confirm;
    return { undo: { id, force, confirmed }, question, canAsk };
  },
  async run({ undo, question, canAsk }, { engine, questions, principal, signal }): Promise<string> {
    const outcome = await engine.undo(undo, { principal, signal });
    if ('stake' in outcome) {
      questions.keep(question, outcome.stake);
      throw refusal(outcome.stake, canAsk);
    }
    questions.settle(question, []);
    return outcome.reply;
  },
});
