import { createContext, Script } from 'node:vm';
import { type SchemaDraft, Validator } from '@cfworker/json-schema';
import type { JsonObject } from '../jsonrpc/messages.ts';
import { excerpt } from './errors.ts';

const TIME_LIMIT_MS = 1000;
const DIALECTS: [RegExp, SchemaDraft][] = [
  [/draft\/2020-12/, '2020-12'],
  [/draft\/2019-09/, '2019-09'],
  [/draft-0[67]/, '7'],
  [/draft-04/, '4'],
];

/** Only a script can be given a time limit, and a server's pattern may backtrack for ever. */
const timed = new Script('work()');
let context: JsonObject | undefined;

/** Why `value` does not fit a server's JSON Schema, or why that cannot be told. */
export function faultIn(value: unknown, schema: JsonObject): string | undefined {
  const { $schema = 'draft/2020-12' } = schema;
  const [, dialect] = DIALECTS.find(([name]) => name.test(String($schema))) ?? [];
  if (!dialect) return `the dialect ${excerpt(String($schema))} is not supported`;
  context ??= createContext();
  context.work = (): string | undefined => {
    // A format only annotates, but this validator would assert it.
    const copy = JSON.parse(JSON.stringify(schema), (key, member: unknown) =>
      key === 'format' && typeof member === 'string' ? undefined : member,
    );
    const last = new Validator(copy, dialect).validate(value).errors.at(-1);
    return last && excerpt(`${last.instanceLocation}: ${last.error}`);
  };
  try {
    return timed.runInContext(context, { timeout: TIME_LIMIT_MS });
  } catch (error) {
    return `the schema cannot be applied (${excerpt((error as Error).message)})`;
  } finally {
    context.work = undefined;
  }
}
