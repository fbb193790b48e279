import { describeIssues } from '@tenon-mcp/protocol/schema';
import * as z from 'zod';

const Members = z.record(z.string(), z.unknown());

const Sample = z.strictObject({
  name: z.string(),
  arguments: Members.default({}),
  /** What to put in a form, if the tool asks the user. Without it, the harness declines. */
  answer: Members.optional(),
  /** Whether the tool is meant to fail. */
  fails: z.boolean().optional(),
});

/** A call of a tool that the user allows the harness to make, several times over. */
export type Sample = z.output<typeof Sample>;
export type SampleInput = z.input<typeof Sample>;

export function parseSamples(value: unknown): Sample[] {
  const { data, error } = z.array(Sample).safeParse(value);
  if (data) return data;
  const form = '[{ "name": "add", "arguments": { "a": 1 } }]';
  throw new TypeError(`${describeIssues(error)}. Sample calls look like ${form}.`);
}
