import * as z from 'zod';

const text = z.string().optional();
const Value = z.union([
  z.string(),
  z.number(),
  z.boolean(),
  z.null(),
  z.object({ int: text, real: text, blob: text }),
]);

export const queryInput = {
  query: z.string(),
  params: z
    .union([z.array(Value), z.record(z.string(), Value)])
    .optional()
    .describe(
      'A list for ?, or an object for :name. Takes values as results give them: {"int":"9007199254740993"}, {"real":"Infinity"}, {"blob":"00ff"}',
    ),
};
