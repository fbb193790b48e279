import { isDeepStrictEqual } from 'node:util';
import { headerParamsOf } from '@tenon-mcp/protocol/schema';
import { isObject, type JsonObject, show } from '../json.ts';
import { type Lab, Untested } from '../lab/lab.ts';
import {
  declared,
  type Listed,
  listing,
  mayCallUnknownTool,
  needs,
  readList,
} from '../lab/survey.ts';
import { from, MODERN, since } from '../revisions.ts';
import { dialectOf, faultOfSchema, subschemas } from '../shapes/json-schema.ts';
import { Heard } from '../wire/transcript.ts';
import { type Check, each, type Fault, type Finding, fault, NO_SUCH } from './check.ts';
import { capabilityChecks } from './lists.ts';
import { repeated } from './record.ts';

export const NO_TOOLS = 'The server lists no tools.';
/** Words that name a secret wherever they stand in the name of a field. */
export const SECRET =
  /(?:^|[^a-z])(?:pass(?:word|phrase)|(?:api|secret|private)[-_ ]?key|(?:access|auth|api|bearer)[-_ ]?token|client[-_ ]?secret|card[-_ ]?number|cvv)$/i;

/** A fault of one tool. It shows the definition, which a whole page of the list would bury. */
function toolFault({ item }: Listed, problem: string): Fault {
  return fault(`The tool ${show(item.name)} ${problem}.`, new Heard(JSON.stringify(item), item));
}

export async function eachTool(
  lab: Lab,
  problemOf: (tool: JsonObject) => string | undefined | false,
  isConcerned: (tool: JsonObject) => unknown = () => true,
): Promise<Fault[]> {
  const tools = await declared(lab, 'tools');
  const concerned = tools.filter(({ item }) => isConcerned(item));
  return each(concerned, tools.length > 0 ? 'No tool is of the kind.' : NO_TOOLS, (tool) => {
    const problem = problemOf(tool.item);
    return problem ? toolFault(tool, problem) : undefined;
  });
}

function schemasOf(tool: JsonObject): [string, JsonObject][] {
  return ['inputSchema', 'outputSchema'].flatMap((name) => {
    const schema = tool[name];
    return isObject(schema) && dialectOf(schema) ? [[name, schema] as [string, JsonObject]] : [];
  });
}

function patternsOf(tool: JsonObject): string[] {
  const all = schemasOf(tool).flatMap(([, schema]) => [...subschemas(schema)]);
  return all.map(({ pattern }) => pattern).filter((pattern) => typeof pattern === 'string');
}

function isRegExp(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern));
  } catch {
    return false;
  }
}

function hasHeaderParams({ inputSchema }: JsonObject): boolean {
  return [...subschemas(inputSchema)].some((schema) => 'x-mcp-header' in schema);
}

function readHeaderParams({ inputSchema }: JsonObject): { names: string[]; problem?: string } {
  try {
    return {
      names: headerParamsOf(inputSchema as JsonObject).flatMap(({ path }) => path.slice(-1)),
    };
  } catch (error) {
    return { names: [], problem: (error as Error).message.replace(/\.$/, '') };
  }
}

export const toolChecks: Check[] = [
  ...capabilityChecks('tools'),
  {
    id: 'tools.valid-schemas',
    title: 'Input and output schemas are valid JSON Schema.',
    level: from('2025-11-25', 'MUST', 'ADVICE'),
    spec: from('2025-11-25', 'basic#schema-validation', 'server/tools#tool'),
    hint: 'Validate the schema against its dialect, which is 2020-12 unless "$schema" names another.',
    probe: (lab) =>
      eachTool(
        lab,
        (tool) => {
          for (const [name, schema] of schemasOf(tool)) {
            const flaw = faultOfSchema(schema, dialectOf(schema) ?? '2020-12');
            // Before 2025-11-25, no dialect was the default.
            const mayBeOlder = lab.revision < '2025-11-25' && !schema.$schema;
            if (flaw && (!mayBeOlder || faultOfSchema(schema, 'draft-07')))
              return `has an invalid ${name}: ${flaw}`;
          }
          return undefined;
        },
        (tool) => schemasOf(tool).length,
      ),
  },
  {
    id: 'tools.valid-patterns',
    title: 'A pattern in a schema is a regular expression of ECMA-262.',
    level: 'ADVICE',
    spec: 'server/tools#tool',
    hint: "JSON Schema asks for that syntax, and a client's validator may throw on any other.",
    probe: (lab) =>
      eachTool(
        lab,
        (tool) => {
          const invalid = patternsOf(tool).find((pattern) => !isRegExp(pattern));
          return invalid !== undefined && `has the pattern ${show(invalid)}`;
        },
        (tool) => patternsOf(tool).length,
      ),
  },
  {
    id: 'tools.names',
    title: 'A name has 1 to 128 letters, digits, underscores, hyphens and dots.',
    level: 'SHOULD',
    revisions: since('2025-11-25'),
    spec: 'server/tools#tool-names',
    hint: 'Put the words for people in "title".',
    probe: (lab) =>
      eachTool(lab, ({ name }) => !/^[\w.-]{1,128}$/.test(String(name)) && 'has no such name'),
  },
  {
    id: 'tools.unique-names',
    title: 'No two tools have the same name.',
    level: from('2025-11-25', 'SHOULD', 'ADVICE'),
    spec: from('2025-11-25', 'server/tools#tool-names', 'server/tools#tool'),
    hint: 'A call names its tool, so only one of the two can be reached.',
    async probe(lab): Promise<Finding> {
      const tools = await declared(lab, 'tools');
      const twins = new Set(repeated(tools, ({ item }) => item.name));
      return each(tools, NO_TOOLS, (tool) => twins.has(tool) && toolFault(tool, 'is listed twice'));
    },
  },
  {
    id: 'tools.stable-order',
    title: 'Tools are listed in the same order each time.',
    level: 'SHOULD',
    revisions: MODERN,
    spec: 'server/tools#capabilities',
    hint: "Sort them, or keep them in an ordered collection: a new order spoils the model's prompt cache.",
    async probe(lab): Promise<Finding> {
      if ((await declared(lab, 'tools')).length < 2)
        throw new Untested('The server lists fewer than two tools.');
      const first = await listing(lab, 'tools');
      for (const again of [await readList(lab, 'tools'), await readList(lab, 'tools')]) {
        if (!again.pages[0]?.result) throw new Untested('The tools could not be listed again.');
        const isReordered =
          isDeepStrictEqual(new Set(first.keys), new Set(again.keys)) &&
          !isDeepStrictEqual(first.keys, again.keys);
        if (isReordered)
          return fault(
            `The order was ${show(first.keys)}, then ${show(again.keys)}.`,
            first.pages[0],
            again.pages[0],
          );
      }
      return undefined;
    },
  },
  {
    id: 'tools.header-annotations',
    title: '"x-mcp-header" holds a unique header name, on a string, integer or boolean property.',
    level: 'MUST',
    revisions: MODERN,
    spec: 'server/tools#x-mcp-header',
    hint: 'Clients drop a tool whose annotation is invalid.',
    probe: (lab) =>
      eachTool(
        lab,
        (tool) => {
          const { problem } = readHeaderParams(tool);
          return problem && `is invalid: ${problem}`;
        },
        hasHeaderParams,
      ),
  },
  {
    id: 'tools.header-secrets',
    title: 'No secret is mirrored into a header.',
    level: 'SHOULD',
    revisions: MODERN,
    spec: 'server/tools#x-mcp-header',
    hint: 'Take "x-mcp-header" off that argument: proxies log headers.',
    probe: (lab) =>
      eachTool(
        lab,
        (tool) => {
          const secret = readHeaderParams(tool).names.find((name) => SECRET.test(name));
          return secret && `mirrors ${show(secret)}`;
        },
        hasHeaderParams,
      ),
  },
  {
    id: 'tools.unknown-tool',
    title: 'A call of an unknown tool gets a protocol error.',
    level: 'ADVICE',
    spec: 'server/tools#error-handling',
    hint: 'Reply with error -32602. "isError" is for a tool that ran and failed.',
    async probe(lab): Promise<Finding> {
      needs(lab, 'tools');
      if (!(await mayCallUnknownTool(lab)))
        throw new Untested('Its only tool might run, whatever the name.');
      const call = await lab.request('tools/call', { name: NO_SUCH, arguments: {} });
      if (call.error) return undefined;
      return fault(`It got ${call.outcome}${call.result?.isError ? ' with "isError"' : ''}.`, call);
    },
  },
];
