import { type Ask, ToolError } from '@tenon-mcp/protocol';
import * as z from 'zod';
import { describeStake, type Stake } from '../measure/stake.ts';

export const confirmInput = z
  .boolean()
  .optional()
  .describe('Set only after a refusal, once the user has agreed');

/** Throws unless the user agrees. `subject` is the call, as they are shown it. */
export async function askUser(ask: Ask, stake: Stake, subject: string): Promise<void> {
  const cause = stake.description ? '' : 'The data has changed since the user was asked. ';
  // An answer holds only for the very question that got it, so the form tells states of the data apart.
  const description = `For the data as it is now (${stake.digest.slice(0, 12)})`;
  const form = z.object({ confirm: z.boolean().meta({ title: 'Go ahead', description }) });
  const answer = await ask.user(
    'confirm',
    `${cause}${describeStake(stake)} Go ahead?\n\n${subject}`,
    form,
  );
  if (!answer?.confirm) throw new ToolError('The user declined. Nothing was changed.');
}

export function refusal(stake: Stake, canAsk: boolean, cause = ''): ToolError {
  const next = canAsk
    ? 'Call again, and the user will be asked.'
    : 'If the user agrees to that, call again with confirm: true.';
  return new ToolError(`${cause}${describeStake(stake)} ${next} Nothing was changed.`);
}
