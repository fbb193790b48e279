import type * as z from 'zod';
import { check } from '../schema/check.ts';
import { Form } from '../schema/elicitation.ts';
import { type JsonSchema, toJsonSchema } from './json-schema.ts';

/** A zod object as an elicitation form. A union of titled literals becomes a titled choice. */
export function toForm(schema: z.ZodObject): Form {
  const { properties = {}, required } = toJsonSchema(schema, 'input');
  const fields = Object.entries(properties).map(([name, field]) => [name, toField(field)]);
  const form = { type: 'object', properties: Object.fromEntries(fields), required };
  return check(Form, form, (issues) => {
    return new TypeError(`A form holds only strings, numbers, booleans and choices: ${issues}`);
  });
}

function toField({ anyOf, ...field }: JsonSchema): JsonSchema {
  return anyOf ? { ...field, type: 'string', oneOf: anyOf } : field;
}
