import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { REVISIONS } from '@tenon-mcp/protocol/schema';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, it } from 'vitest';
import { shapesOf } from '../src/shapes/index.ts';

const SPEC_DIR = process.env.MCP_SPEC_DIR;
const WRONG_VALUES = [undefined, null, 'text', 7, -1, 0.5, true, [], {}];
const RESULTS = {
  initialize: 'InitializeResult',
  'server/discover': 'DiscoverResult',
  'subscriptions/listen': 'SubscriptionsListenResult',
  ping: 'EmptyResult',
  'logging/setLevel': 'EmptyResult',
  'resources/subscribe': 'EmptyResult',
  'tools/list': 'ListToolsResult',
  'tools/call': 'CallToolResult',
  'prompts/list': 'ListPromptsResult',
  'prompts/get': 'GetPromptResult',
  'resources/list': 'ListResourcesResult',
  'resources/templates/list': 'ListResourceTemplatesResult',
  'resources/read': 'ReadResourceResult',
  'completion/complete': 'CompleteResult',
};

function load(revision) {
  const schema = JSON.parse(readFileSync(join(SPEC_DIR, revision, 'schema.json'), 'utf8'));
  const definitions = schema.$defs ?? schema.definitions;
  // The generated schema drops null and fractions, which its TypeScript source allows.
  if (definitions.JSONValue) definitions.JSONValue = {};
  // Formats have checks of their own.
  const ajv = new (schema.$defs ? Ajv2020 : Ajv)({
    strict: false,
    validateFormats: false,
  }).addSchema(schema, 'mcp');
  const validatorOf = (name) =>
    ajv.getSchema(`mcp#/${schema.$defs ? '$defs' : 'definitions'}/${name}`);
  return { definitions, validatorOf };
}

/** Sound values with every member present, which between them take every branch of a schema. */
function soundValues(schema, definitions) {
  const of = (part) => soundValues(part, definitions);
  if (schema.$ref) return of(definitions[schema.$ref.split('/').at(-1)]);
  if (schema.anyOf) return schema.anyOf.flatMap(of);
  if ('const' in schema) return [schema.const];
  if (schema.enum) return schema.enum;
  if (schema.type === 'array') return of(schema.items).map((item) => [item]);
  if (schema.type !== 'object')
    return [schema.type ?? 'string']
      .flat()
      .map((type) => ({ string: 'a', boolean: true })[type] ?? 1);
  const { properties = {}, additionalProperties } = schema;
  const free = typeof additionalProperties === 'object' ? { free: additionalProperties } : {};
  const members = Object.entries({ ...properties, ...free }).map(([name, part]) => [
    name,
    of(part),
  ]);
  const length = Math.max(1, ...members.map(([, values]) => values.length));
  return Array.from({ length }, (_, index) =>
    Object.fromEntries(members.map(([name, values]) => [name, values[index % values.length]])),
  );
}

/** The value with one part, at any depth, removed or replaced. */
function* damaged(value) {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, member] of Object.entries(value)) {
    for (const wrong of [...WRONG_VALUES, ...damaged(member)]) {
      yield JSON.parse(JSON.stringify(Object.assign(structuredClone(value), { [key]: wrong })));
    }
  }
}

const official = new Map(SPEC_DIR ? REVISIONS.map((revision) => [revision, load(revision)]) : []);

describe.skipIf(!SPEC_DIR).each(REVISIONS)('the shapes of %s', (revision) => {
  const shapes = shapesOf(revision);

  /** Values of the other revisions are tried too: that is how servers really go wrong. */
  function expectAgreement(name, Shape, pick = (schema) => schema, wrap = (value) => value) {
    const validate = official.get(revision).validatorOf(name);
    const sound = [...official.values()].flatMap(({ definitions }) =>
      definitions[name] ? soundValues(pick(definitions[name]), definitions) : [],
    );
    const distinct = [...new Map(sound.map((value) => [JSON.stringify(value), value])).values()];
    const verdicts = [...distinct, ...distinct.flatMap((value) => [...damaged(value)])].map(
      (value) => ({
        name,
        value,
        theirs: validate(wrap(value)),
        ours: Shape.safeParse(value).success,
      }),
    );
    expect(verdicts.filter(({ theirs, ours }) => theirs !== ours).slice(0, 2)).toEqual([]);
    expect(new Set(verdicts.map(({ theirs }) => theirs)), name).toEqual(new Set([true, false]));
  }

  it('agree with the official schema on sound and damaged results', () => {
    for (const [method, Shape] of Object.entries(shapes.results))
      expectAgreement(RESULTS[method], Shape);
  });

  it('agree with it on every notification and question outside tasks', () => {
    const { definitions } = official.get(revision);
    const names = [
      definitions.ServerNotification,
      definitions.ServerRequest ?? definitions.InputRequest,
    ]
      .flatMap(({ anyOf }) => anyOf.map(({ $ref }) => $ref.split('/').at(-1)))
      .filter((name) => !name.includes('Task'));
    const ours = { ...shapes.notifications, ...shapes.questions };
    const methodOf = (name) => definitions[name].properties.method.const;
    expect(Object.keys(ours).sort()).toEqual(names.map(methodOf).sort());
    for (const name of names) {
      const method = methodOf(name);
      expectAgreement(
        name,
        ours[method],
        (schema) => schema.properties.params,
        (params) => ({ jsonrpc: '2.0', id: 1, method, params }),
      );
    }
  });
});
