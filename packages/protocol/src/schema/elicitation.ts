import * as z from 'zod';
import { optionalBoolean, optionalString, withMeta } from './common.ts';

const strings = z.array(z.string());
const optionalInt = z.int().optional();
const optionalNumber = z.number().optional();
const labelled = { title: optionalString, description: optionalString };
const choices = z.array(z.object({ const: z.string(), title: z.string() }));

export const FormField = z.discriminatedUnion('type', [
  z.object({
    ...labelled,
    type: z.literal('string'),
    minLength: optionalInt,
    maxLength: optionalInt,
    format: z.enum(['email', 'uri', 'date', 'date-time']).optional(),
    enum: strings.optional(),
    enumNames: strings.optional(),
    oneOf: choices.optional(),
    default: optionalString,
  }),
  z.object({
    ...labelled,
    type: z.enum(['number', 'integer']),
    minimum: optionalNumber,
    maximum: optionalNumber,
    default: optionalNumber,
  }),
  z.object({ ...labelled, type: z.literal('boolean'), default: optionalBoolean }),
  z.object({
    ...labelled,
    type: z.literal('array'),
    minItems: optionalInt,
    maxItems: optionalInt,
    items: z.union([
      z.object({ type: z.literal('string'), enum: strings }),
      z.object({ anyOf: choices }),
    ]),
    default: strings.optional(),
  }),
]);
export type FormField = z.infer<typeof FormField>;

export const Form = z.object({
  type: z.literal('object'),
  properties: z.record(z.string(), FormField),
  required: strings.optional(),
});
export type Form = z.infer<typeof Form>;

export const ElicitParams = z.union([
  z.object({ mode: z.literal('form').optional(), message: z.string(), requestedSchema: Form }),
  z.object({
    mode: z.literal('url'),
    message: z.string(),
    url: z.string(),
    elicitationId: optionalString,
  }),
]);
export type ElicitParams = z.infer<typeof ElicitParams>;

export const ElicitResult = z.object({
  ...withMeta,
  action: z.enum(['accept', 'decline', 'cancel']),
  content: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), strings])).optional(),
});
export type ElicitResult = z.infer<typeof ElicitResult>;
