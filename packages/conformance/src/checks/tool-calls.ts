import { isDeepStrictEqual } from 'node:util';
import { at, entriesOf, isObject, itemsOf, type JsonObject, parseJson, show } from '../json.ts';
import type { Lab } from '../lab/lab.ts';
import {
  callOptions,
  isQuestion,
  isReadOnly,
  needsTask,
  runSamples,
  type SampleRun,
  type Trial,
  trials,
} from '../lab/sample-calls.ts';
import { since } from '../revisions.ts';
import { faultOfValue } from '../shapes/json-schema.ts';
import type { Call } from '../wire/transcript.ts';
import { type Check, each, expectResult, type Finding, fault } from './check.ts';
import { blocksOf, isServed, textsOf } from './record.ts';

export const NO_STRUCTURE = 'No sample call gave structured content.';

export async function successfulRuns(lab: Lab): Promise<SampleRun[]> {
  const runs = await lab.once(runSamples);
  return runs.filter(({ last }) => last.result && !last.result.isError && !isQuestion(last));
}

export async function structuredRuns(lab: Lab): Promise<SampleRun[]> {
  return (await successfulRuns(lab)).filter(
    ({ last }) => last.result?.structuredContent !== undefined,
  );
}

/** The sample's arguments with one that is required left out, or else with one of the wrong type. */
function spoil({ tool, sample }: Trial): JsonObject | undefined {
  const [required] = itemsOf(at(tool, 'inputSchema', 'required'));
  if (required !== undefined) return { ...sample.arguments, [String(required)]: undefined };
  const plain = entriesOf(at(tool, 'inputSchema', 'properties')).find(([, schema]) =>
    ['number', 'integer', 'boolean'].includes(String(at(schema, 'type'))),
  );
  return plain && { ...sample.arguments, [plain[0]]: { wrong: [] } };
}

/** Only read-only tools get bad input: one that does not validate it could do harm. */
export async function callWithBadInput(lab: Lab): Promise<(Trial & { call: Call })[]> {
  const tried = new Map<string, Trial & { call: Call }>();
  for (const trial of await lab.once(trials)) {
    const { name } = trial.sample;
    const input =
      isReadOnly(trial.tool) && !needsTask(trial.tool) && !tried.has(name) && spoil(trial);
    if (!input) continue;
    const spoilt = { ...trial, sample: { name, arguments: input } };
    const call = await lab.requestOn(
      await lab.session('able'),
      'tools/call',
      spoilt.sample,
      callOptions(lab, spoilt),
    );
    tried.set(name, { ...trial, call });
  }
  return [...tried.values()];
}

function mustSucceed({ revision, setting }: Lab, { sample, tool }: Trial): boolean {
  // A tool may need what old revisions lack, such as forms. The newer ones show a mistaken sample.
  const isOutdated =
    revision < '2025-06-18' &&
    setting.handshakes.get('2025-06-18')?.result?.protocolVersion === '2025-06-18';
  return setting.samples.includes(sample) && !sample.fails && !needsTask(tool) && !isOutdated;
}

const NO_READER = 'No sample call is of a read-only tool that takes arguments.';

export const toolCallChecks: Check[] = [
  {
    id: 'tools.samples',
    title: 'Each sample call succeeds, or fails as it is meant to.',
    level: 'ADVICE',
    spec: 'server/tools#calling-tools',
    hint: 'Mend the sample, or give it "fails": true. A tool that fails replies with a result that has "isError".',
    async probe(lab): Promise<Finding> {
      const runs = await lab.once(runSamples);
      // Guessed arguments may be refused, and so may a plain call of a tool that needs a task.
      const owed = runs.filter(
        ({ sample, tool, last }) =>
          last.result || (lab.setting.samples.includes(sample) && !needsTask(tool)),
      );
      return each(owed, 'No sample call could be judged.', ({ sample, tool, last }) =>
        last.result?.isError && mustSucceed(lab, { sample, tool })
          ? fault(
              `The call of ${show(sample.name)} failed: ${show(textsOf(last.result)[0])}.`,
              last,
            )
          : expectResult(last, `The call of ${show(sample.name)}`),
      );
    },
  },
  {
    id: 'tools.output-schema',
    title: 'A tool with an output schema gives structured content that fits it.',
    level: 'MUST',
    revisions: since('2025-06-18'),
    spec: 'server/tools#output-schema',
    hint: 'Validate "structuredContent" before sending it, or mend the schema.',
    async probe(lab): Promise<Finding> {
      const runs = (await successfulRuns(lab)).filter(({ tool }) => isObject(tool.outputSchema));
      return each(
        runs,
        'No sample call succeeded on a tool with an output schema.',
        ({ tool, last }) => {
          const value = last.result?.structuredContent;
          const flaw =
            value === undefined
              ? 'structuredContent is missing'
              : faultOfValue(tool.outputSchema as JsonObject, value);
          return flaw !== undefined && fault(`In the result of ${show(tool.name)}, ${flaw}.`, last);
        },
      );
    },
  },
  {
    id: 'tools.structured-as-text',
    title: 'Structured content also comes as JSON in a text block.',
    level: 'SHOULD',
    revisions: since('2025-06-18'),
    spec: 'server/tools#structured-content',
    hint: 'Add a text block that holds the same JSON, for clients that read only "content".',
    probe: async (lab) =>
      each(await structuredRuns(lab), NO_STRUCTURE, ({ sample, last }) => {
        const isThere = textsOf(last.result).some((text) =>
          isDeepStrictEqual(parseJson(text), last.result?.structuredContent),
        );
        return !isThere && fault(`No text block of ${show(sample.name)} holds that JSON.`, last);
      }),
  },
  {
    id: 'tools.validates-input',
    title: 'Arguments that break the input schema are refused.',
    level: 'MUST',
    spec: 'server/tools#security-considerations',
    hint: 'Validate the arguments against the schema before the tool runs.',
    probe: async (lab) =>
      each(await lab.once(callWithBadInput), NO_READER, ({ sample, call }) => {
        return isServed(call) && fault(`${show(sample.name)} ran with invalid arguments.`, call);
      }),
  },
  {
    id: 'tools.input-errors',
    title: 'Invalid arguments are reported in a result, where the model can read why.',
    level: 'ADVICE',
    revisions: since('2025-11-25'),
    spec: 'server/tools#error-handling',
    hint: 'Reply with "isError": true and a text that says what to change.',
    probe: async (lab) =>
      each(await lab.once(callWithBadInput), NO_READER, ({ sample, call }) =>
        expectResult(call, `${show(sample.name)} with invalid arguments`),
      ),
  },
  {
    id: 'tools.embedded-resources',
    title: 'A server whose tools embed resources declares resources.',
    level: 'SHOULD',
    revisions: since('2025-06-18'),
    spec: 'server/tools#embedded-resources',
    hint: 'Declare "resources", so that a client can read them again.',
    judge(lab): Finding {
      const embedded = blocksOf(lab, 'tools/call').filter(({ item }) => item.type === 'resource');
      return each(embedded, 'No sample call embedded a resource.', ({ call }) => {
        return !lab.declares('resources') && fault('A result embeds a resource.', call);
      });
    },
  },
];
