import { at, entriesOf, type JsonObject, show } from '../json.ts';
import { type Lab, Untested } from '../lab/lab.ts';
import {
  answersFor,
  callOptions,
  callParams,
  isQuestion,
  isReadOnly,
  runSamples,
  type SampleRun,
} from '../lab/sample-calls.ts';
import { MODERN } from '../revisions.ts';
import type { Call } from '../wire/transcript.ts';
import { type Check, Code, each, expectResult, type Finding, fault, NO_SUCH } from './check.ts';
import { answeredOf, isServed, NO_QUESTIONS } from './record.ts';

const PAGE = 'basic/patterns/mrtr';
const REQUIREMENTS = `${PAGE}#server-requirements-basic-workflow`;
const MAY_ASK: unknown[] = ['tools/call', 'prompts/get', 'resources/read'];

/** Makes a sample call ask again, then answers it with something changed. */
async function answerOddly(
  lab: Lab,
  change: (answers: JsonObject, run: SampleRun) => JsonObject,
): Promise<Call> {
  const asking = (await lab.once(runSamples)).find(
    ({ rounds, last }) => rounds.length > 1 && last.result,
  );
  if (!asking) throw new Untested(NO_QUESTIONS);
  const send = async (more: JsonObject): Promise<Call> =>
    lab.requestOn(
      await lab.session('able'),
      'tools/call',
      { ...callParams(asking), ...more },
      callOptions(lab, asking),
    );
  const question = await send({});
  if (!isQuestion(question)) throw new Untested('The sample call asked only once.');
  const answers = answersFor(question, asking);
  return send({ ...answers, ...change(answers, asking) });
}

const checks: Check[] = [
  {
    id: 'rounds.where-allowed',
    title: 'Only a tool call, a prompt or a read ends in a question.',
    level: 'MUST',
    spec: `${PAGE}#supported-requests`,
    hint: 'A list or a completion cannot depend on an answer.',
    judge: (lab) =>
      each(answeredOf(lab).filter(isQuestion), NO_QUESTIONS, (call) => {
        return (
          !MAY_ASK.includes(call.method) && fault(`${call.method} got "input_required".`, call)
        );
      }),
  },
  {
    id: 'rounds.not-empty',
    title: '"input_required" comes with questions, or with state.',
    level: 'MUST',
    spec: REQUIREMENTS,
    hint: 'Give "inputRequests", "requestState" or both.',
    judge: (lab) =>
      each(answeredOf(lab).filter(isQuestion), NO_QUESTIONS, (call) => {
        const isEmpty = (call.result?.inputRequests ?? call.result?.requestState) === undefined;
        return isEmpty && fault('One has neither.', call);
      }),
  },
  {
    id: 'rounds.missing-capability',
    title: 'Error -32021 lists the capabilities that the client lacks.',
    level: 'MUST',
    spec: 'basic#_meta',
    hint: 'Put them in "data.requiredCapabilities", as a client would declare them.',
    judge: (lab) =>
      each(
        lab.calls.filter(({ code }) => code === Code.missingCapability),
        'The server sent no such error.',
        (call) => {
          const required = at(call.error, 'data', 'requiredCapabilities');
          return entriesOf(required).length === 0 && fault(`It lists ${show(required)}.`, call);
        },
      ),
  },
  {
    id: 'rounds.asks-again',
    title: 'When an answer is missing, the server asks again.',
    level: 'SHOULD',
    spec: `${PAGE}#error-handling`,
    hint: 'Reply with a new "input_required", not with an error.',
    probe: async (lab) =>
      expectResult(
        await answerOddly(lab, () => ({ inputResponses: {} })),
        'A retry with no answers',
      ),
  },
  {
    id: 'rounds.extra-answers',
    title: 'An answer that the server did not ask for is ignored.',
    level: 'SHOULD',
    spec: `${PAGE}#error-handling`,
    hint: 'Read the answers that you need by their keys, and pass over the rest.',
    async probe(lab): Promise<Finding> {
      const call = await answerOddly(lab, ({ inputResponses }) => ({
        inputResponses: { ...(inputResponses as JsonObject), [NO_SUCH]: { action: 'decline' } },
      }));
      return expectResult(call, 'A retry with one answer too many');
    },
  },
  {
    id: 'rounds.invalid-answers',
    title: 'Answers that are not an object are not acted on.',
    level: 'SHOULD',
    spec: `${PAGE}#error-handling`,
    hint: 'Validate "inputResponses", and reply with error -32602.',
    async probe(lab): Promise<Finding> {
      const call = await answerOddly(lab, () => ({ inputResponses: 'none' }));
      return isServed(call)
        ? fault('A retry with a string for its answers was served.', call)
        : undefined;
    },
  },
  {
    id: 'rounds.tampered-state',
    title: 'State that the client has changed is refused.',
    // A MUST wherever the state matters, which cannot be seen from outside.
    level: 'ADVICE',
    spec: REQUIREMENTS,
    hint: 'Sign "requestState". That is required if it bears on access or on what the tool does.',
    async probe(lab): Promise<Finding> {
      const call = await answerOddly(lab, ({ requestState: state }, { tool, sample }) => {
        if (sample.answer && !isReadOnly(tool))
          throw new Untested('With changed state, a tool that writes might do harm.');
        if (typeof state !== 'string' || !state)
          throw new Untested('The server keeps no request state.');
        const middle = Math.floor(state.length / 2);
        return {
          requestState: `${state.slice(0, middle)}${state[middle] === 'A' ? 'B' : 'A'}${state.slice(middle + 1)}`,
        };
      });
      return isServed(call) ? fault('A retry with changed state was served.', call) : undefined;
    },
  },
];

/** How questions travel from 2026-07-28: in a result, to be answered by sending the request again. */
export const roundChecks: Check[] = checks.map((check) => ({ ...check, revisions: MODERN }));
