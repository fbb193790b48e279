import * as z from 'zod';
import { AnyObject, optionalObject, optionalString, Role, withMeta } from './common.ts';
import { AudioContent, ImageContent, TextContent } from './content.ts';
import { CallToolResult, Tool } from './tools.ts';

export const SamplingContent = z.discriminatedUnion('type', [
  TextContent,
  ImageContent,
  AudioContent,
  z.object({
    ...withMeta,
    type: z.literal('tool_use'),
    id: z.string(),
    name: z.string(),
    input: AnyObject,
  }),
  z.object({ ...CallToolResult.shape, type: z.literal('tool_result'), toolUseId: z.string() }),
]);

export const SamplingMessage = z.object({
  ...withMeta,
  role: Role,
  content: z.union([SamplingContent, z.array(SamplingContent)]),
});

const priority = z.number().min(0).max(1).optional();

export const SamplingParams = z.object({
  messages: z.array(SamplingMessage),
  maxTokens: z.int(),
  systemPrompt: optionalString,
  temperature: z.number().optional(),
  stopSequences: z.array(z.string()).optional(),
  includeContext: z.enum(['none', 'thisServer', 'allServers']).optional(),
  metadata: optionalObject,
  modelPreferences: z
    .object({
      hints: z.array(z.object({ name: optionalString })).optional(),
      costPriority: priority,
      speedPriority: priority,
      intelligencePriority: priority,
    })
    .optional(),
  tools: z.array(Tool).optional(),
  toolChoice: z.object({ mode: z.enum(['auto', 'required', 'none']).optional() }).optional(),
});
export type SamplingParams = z.infer<typeof SamplingParams>;

export const SamplingResult = z.object({
  ...SamplingMessage.shape,
  model: z.string(),
  stopReason: optionalString,
});
export type SamplingResult = z.infer<typeof SamplingResult>;
