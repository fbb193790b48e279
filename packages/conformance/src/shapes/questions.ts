import type { Revision } from '@tenon-mcp/protocol/schema';
import * as z from 'zod';
import {
  AnyObject,
  anyObject,
  Fraction,
  flag,
  Id,
  Integer,
  type Members,
  oneOfTypes,
  type Parts,
  Role,
  text,
} from './content.ts';

const Strings = z.array(z.string());
const count = Integer.optional();

/** The params of each request that a server may make, by method. */
export function questionsOf(revision: Revision, parts: Parts): Members {
  const isModern = revision >= '2026-07-28';
  const _meta = z.object(isModern ? {} : { progressToken: Id.optional() }).optional();
  const extras: Members =
    revision === '2025-11-25' ? { _meta, task: z.object({ ttl: count }).optional() } : {};
  const Empty = z.object({ _meta }).optional();
  return {
    ...(!isModern && { ping: Empty }),
    'roots/list': Empty,
    'sampling/createMessage': z.object({ ...extras, ...samplingMembers(revision, parts) }),
    ...parts.since('2025-06-18', { 'elicitation/create': elicitation(revision, parts, extras) }),
  };
}

function samplingMembers(revision: Revision, { since, meta, media, Block, Tool }: Parts): Members {
  const hasTools = revision >= '2025-11-25';
  const Content = oneOfTypes(
    ...media,
    hasTools &&
      z.object({
        type: z.literal('tool_use'),
        ...meta,
        id: z.string(),
        name: z.string(),
        input: AnyObject,
      }),
    hasTools &&
      z.object({
        type: z.literal('tool_result'),
        ...meta,
        toolUseId: z.string(),
        content: z.array(Block),
        isError: flag,
        ...(revision === '2025-11-25' && { structuredContent: anyObject }),
      }),
  );
  const content = hasTools ? z.union([Content, z.array(Content)]) : Content;
  const priority = Fraction.optional();
  const Preferences = z.object({
    hints: z.array(z.object({ name: text })).optional(),
    costPriority: priority,
    speedPriority: priority,
    intelligencePriority: priority,
  });
  return {
    messages: z.array(z.object({ role: Role, content, ...since('2025-11-25', meta) })),
    maxTokens: Integer,
    includeContext: z.enum(['none', 'thisServer', 'allServers']).optional(),
    metadata: anyObject,
    modelPreferences: Preferences.optional(),
    stopSequences: Strings.optional(),
    systemPrompt: text,
    temperature: z.number().optional(),
    ...since('2025-11-25', {
      tools: z.array(Tool).optional(),
      toolChoice: z.object({ mode: z.enum(['auto', 'none', 'required']).optional() }).optional(),
    }),
  };
}

function elicitation(revision: Revision, { since }: Parts, extras: Members): z.ZodType {
  const requestedSchema = z.object({
    type: z.literal('object'),
    properties: z.record(z.string(), formField(revision, since)),
    required: Strings.optional(),
    ...since('2025-11-25', { $schema: text }),
  });
  const common = { ...extras, message: z.string() };
  if (revision < '2025-11-25') return z.object({ ...common, requestedSchema });
  return z.discriminatedUnion('mode', [
    z.object({ ...common, mode: z.literal('form').optional(), requestedSchema }),
    z.object({
      ...common,
      mode: z.literal('url'),
      url: z.string(),
      ...(revision === '2025-11-25' && { elicitationId: z.string() }),
    }),
  ]);
}

function formField(revision: Revision, since: Parts['since']): z.ZodType {
  const field = (types: [string, ...string[]], Default: z.ZodType, members: Members): z.ZodType =>
    z.object({
      type: z.enum(types),
      title: text,
      description: text,
      ...since('2025-11-25', { default: Default.optional() }),
      ...members,
    });
  const format = z.enum(['date', 'date-time', 'email', 'uri']).optional();
  const bound = z.number().optional();
  const Titled = z.array(z.object({ const: z.string(), title: z.string() }));
  const items = z.union([
    z.object({ type: z.literal('string'), enum: Strings }),
    z.object({ anyOf: Titled }),
  ]);
  const choices =
    revision < '2025-11-25'
      ? [field(['string'], z.string(), { enum: Strings, enumNames: Strings.optional() })]
      : [
          field(['string'], z.string(), { enum: Strings }),
          field(['string'], z.string(), { oneOf: Titled }),
          field(['array'], Strings, { items, minItems: count, maxItems: count }),
        ];
  return z.union(
    [
      field(['string'], z.string(), { format, minLength: count, maxLength: count }),
      field(['number', 'integer'], z.number(), { minimum: bound, maximum: bound }),
      field(['boolean'], z.boolean(), { default: flag }),
      ...choices,
    ],
    'Expected a string, a number, a boolean or a choice',
  );
}
