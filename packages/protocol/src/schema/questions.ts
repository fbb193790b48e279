import * as z from 'zod';
import { EmptyParams, optionalString, withMeta } from './common.ts';
import { ElicitParams } from './elicitation.ts';
import { SamplingParams } from './sampling.ts';

export const Root = z.object({ ...withMeta, uri: z.string(), name: optionalString });
export type Root = z.infer<typeof Root>;

export const ListRootsResult = z.object({ ...withMeta, roots: z.array(Root) });

/** What a server may ask of a client. */
export const Question = z.discriminatedUnion('method', [
  z.object({ method: z.literal('elicitation/create'), params: ElicitParams }),
  z.object({ method: z.literal('sampling/createMessage'), params: SamplingParams }),
  z.object({ method: z.literal('roots/list'), params: EmptyParams.optional() }),
]);
export type Question = z.infer<typeof Question>;

export const InputRequiredResult = z.object({
  ...withMeta,
  resultType: z.literal('input_required'),
  inputRequests: z.record(z.string(), Question).optional(),
  requestState: optionalString,
});
