import { closestMatch } from 'leven';
import * as z from 'zod';
import { MAX_NESTING } from '../jsonrpc/codec.ts';
import { quote } from '../jsonrpc/errors.ts';
import { isObject, type JsonObject } from '../jsonrpc/messages.ts';
import { Outline } from '../jsonrpc/outline.ts';
import { describeIssues } from '../schema/check.ts';
import { ToolError } from './errors.ts';
import { type JsonSchema, toJsonSchema } from './json-schema.ts';

export interface ArgumentReader<Input> {
  jsonSchema: JsonSchema;
  read(given: JsonObject): Input;
}

/** Validates a model's arguments, forgiving the slips whose meaning the schema leaves in no doubt. */
export function argumentReader<Input extends z.ZodObject>(
  input: Input | undefined,
): ArgumentReader<z.output<Input>> {
  const schema: z.ZodType = input ?? z.object({});
  const jsonSchema = toJsonSchema(schema, 'input');
  return {
    jsonSchema,
    read(given): z.output<Input> {
      const mended = mend(given, jsonSchema, jsonSchema, '');
      const { data, error } = schema.safeParse(mended, { error: nameMissing });
      if (error) throw new ToolError(`Invalid arguments. ${describeIssues(error)}`);
      return data as z.output<Input>;
    },
  };
}

function nameMissing(issue: z.core.$ZodRawIssue): string | undefined {
  return issue.input === undefined ? 'required, but missing' : undefined;
}

function mend(given: unknown, schema: JsonSchema, root: JsonSchema, path: string): unknown {
  if (typeof given !== 'object' && schema.type === typeof given) return given;
  const options = alternatives(schema, root);
  const value = typeof given === 'string' ? unquote(given, options) : given;
  const fitting = options.filter((option) => fits(value, option));
  if (Array.isArray(value) && fitting.length === 1) {
    const { prefixItems, items } = fitting[0] as JsonSchema;
    return value.map((item, index) => {
      return mend(item, prefixItems?.[index] ?? asSchema(items), root, `${path}[${index}]`);
    });
  }
  if (!isObject(value)) return value;
  const chosen = fitting.length > 1 ? bestFit(value, fitting) : fitting[0];
  return chosen ? mendObject(value, chosen, root, path) : value;
}

function mendObject(
  value: JsonObject,
  schema: JsonSchema,
  root: JsonSchema,
  path: string,
): JsonObject {
  const { properties = {}, required, additionalProperties } = schema;
  const members: [string, unknown][] = [];
  for (const [name, member] of Object.entries(value)) {
    if (!allows(schema, name)) throw unknownArgument(name, path, Object.keys(properties));
    const declared = Object.hasOwn(properties, name) ? properties[name] : undefined;
    if (member === null && declared && !required?.includes(name)) {
      if (!alternatives(declared, root).some((option) => fits(null, option))) continue;
    }
    const memberSchema = declared ?? asSchema(additionalProperties);
    members.push([name, mend(member, memberSchema, root, path ? `${path}.${name}` : name)]);
  }
  return Object.fromEntries(members);
}

/** `"9"`, `"true"` or `"[1]"` as the value it spells, where a string is not allowed and that is. */
function unquote(text: string, options: JsonSchema[]): unknown {
  if (options.some((option) => fits(text, option))) return text;
  try {
    if (new Outline().add(Buffer.from(text)).deepest > MAX_NESTING) return text;
    const value: unknown = JSON.parse(text);
    const losesDigits = /^\s*-?\d+\s*$/.test(text) && !Number.isSafeInteger(value);
    const usable = value !== null && !losesDigits;
    return usable && options.some((option) => fits(value, option)) ? value : text;
  } catch {
    return text;
  }
}

/** Among the objects of a union, one that knows every member, or else the nearest miss. */
function bestFit(value: JsonObject, options: JsonSchema[]): JsonSchema | undefined {
  const faults = (option: JsonSchema): number =>
    Object.keys(value).filter((name) => !allows(option, name)).length +
    (option.required ?? []).filter((name) => !(name in value)).length +
    Object.entries(option.properties ?? {}).filter(([name, member]) => {
      return 'const' in member && name in value && member.const !== value[name];
    }).length *
      1000;
  return options.toSorted((a, b) => faults(a) - faults(b))[0];
}

function alternatives(schema: JsonSchema, root: JsonSchema): JsonSchema[] {
  if (schema.$ref) {
    const target = schema.$ref === '#' ? root : root.$defs?.[schema.$ref.slice('#/$defs/'.length)];
    return alternatives(target ?? {}, root);
  }
  return (
    (schema.anyOf ?? schema.oneOf)?.flatMap((option) => alternatives(option, root)) ?? [schema]
  );
}

function fits(value: unknown, { type }: JsonSchema): boolean {
  const actual = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  const matches = (name: string): boolean => (name === 'integer' ? 'number' : name) === actual;
  return Array.isArray(type) ? type.some(matches) : type === undefined || matches(type);
}

function allows({ properties = {}, additionalProperties }: JsonSchema, name: string): boolean {
  return additionalProperties !== false || Object.hasOwn(properties, name);
}

function asSchema(schema: JsonSchema | boolean | undefined): JsonSchema {
  return typeof schema === 'object' ? schema : {};
}

function unknownArgument(name: string, path: string, known: string[]): ToolError {
  const nearest = closestMatch(name.slice(0, 100), known);
  const advice = nearest
    ? `Did you mean "${nearest}"? Known: ${known.join(', ')}.`
    : 'None is expected.';
  return new ToolError(`Unknown argument ${quote(name)}${path && ` in ${path}`}. ${advice}`);
}
