import * as z from 'zod';
import { optionalBoolean, requestParams, withMeta } from './common.ts';

export const MAX_COMPLETIONS = 100;

export const CompleteParams = z.object({
  ...requestParams,
  ref: z.discriminatedUnion('type', [
    z.object({ type: z.literal('ref/prompt'), name: z.string() }),
    z.object({ type: z.literal('ref/resource'), uri: z.string() }),
  ]),
  argument: z.object({ name: z.string(), value: z.string() }),
  context: z.object({ arguments: z.record(z.string(), z.string()).optional() }).optional(),
});

export const CompleteResult = z.object({
  ...withMeta,
  completion: z.object({
    values: z.array(z.string()).max(MAX_COMPLETIONS),
    total: z.int().optional(),
    hasMore: optionalBoolean,
  }),
});
