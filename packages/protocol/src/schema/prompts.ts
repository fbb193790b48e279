import * as z from 'zod';
import {
  described,
  optionalBoolean,
  optionalString,
  page,
  Role,
  resumableParams,
  withMeta,
} from './common.ts';
import { ContentBlock } from './content.ts';

const PromptArgument = z.object({
  name: z.string(),
  title: optionalString,
  description: optionalString,
  required: optionalBoolean,
});

export const Prompt = z.object({
  ...described,
  ...withMeta,
  arguments: z.array(PromptArgument).optional(),
});
export type Prompt = z.infer<typeof Prompt>;

export const PromptMessage = z.object({ role: Role, content: ContentBlock });
export type PromptMessage = z.infer<typeof PromptMessage>;

export const ListPromptsResult = z.object({ ...page, prompts: z.array(Prompt) });

export const GetPromptParams = z.object({
  ...resumableParams,
  name: z.string(),
  arguments: z.record(z.string(), z.string()).optional(),
});

export const GetPromptResult = z.object({
  ...withMeta,
  description: optionalString,
  messages: z.array(PromptMessage),
});
export type GetPromptResult = z.infer<typeof GetPromptResult>;
