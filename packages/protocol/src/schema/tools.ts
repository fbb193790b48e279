import * as z from 'zod';
import {
  AnyObject,
  described,
  optionalBoolean,
  optionalObject,
  optionalString,
  page,
  resumableParams,
  withMeta,
} from './common.ts';
import { ContentBlock } from './content.ts';

export const ToolAnnotations = z.object({
  title: optionalString,
  readOnlyHint: optionalBoolean,
  destructiveHint: optionalBoolean,
  idempotentHint: optionalBoolean,
  openWorldHint: optionalBoolean,
});
export type ToolAnnotations = z.infer<typeof ToolAnnotations>;

export const Tool = z.object({
  ...described,
  ...withMeta,
  inputSchema: z.looseObject({ type: z.literal('object') }),
  outputSchema: AnyObject.optional(),
  annotations: ToolAnnotations.optional(),
});
export type Tool = z.infer<typeof Tool>;

export const ListToolsResult = z.object({ ...page, tools: z.array(Tool) });

export const CallToolParams = z.object({
  ...resumableParams,
  name: z.string(),
  arguments: optionalObject,
});

export const CallToolResult = z.object({
  ...withMeta,
  content: z.array(ContentBlock),
  structuredContent: z.unknown().optional(),
  isError: optionalBoolean,
});
export type CallToolResult = z.infer<typeof CallToolResult>;
