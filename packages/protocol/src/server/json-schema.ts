import * as z from 'zod';

/** The keywords that we read, among any others. */
export interface JsonSchema {
  [keyword: string]: unknown;
  type?: string | string[];
  title?: string;
  description?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema | boolean;
  prefixItems?: JsonSchema[];
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  $ref?: string;
  $defs?: Record<string, JsonSchema>;
}

/** JSON Schema 2020-12 without `$schema`: it is MCP's default, and some hosts choke on the keyword. */
export function toJsonSchema(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
  const { $schema: _dialect, ...converted } = z.toJSONSchema(schema, {
    io,
    override({ jsonSchema }): void {
      // zod bounds every integer by 2^53, which costs tokens and tells a model nothing.
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      // zod would drop unknown members in silence. We refuse them, and the schema says so.
      if (jsonSchema.type === 'object' && jsonSchema.properties) {
        jsonSchema.additionalProperties ??= false;
      }
    },
  });
  return converted as JsonSchema;
}
