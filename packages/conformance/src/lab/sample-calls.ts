import { MetaKey } from '@tenon-mcp/protocol/schema';
import { at, entriesOf, itemsOf, type JsonObject } from '../json.ts';
import type { Sample } from '../samples.ts';
import type { Call, Heard } from '../wire/transcript.ts';
import { answerTo } from './answers.ts';
import { paramHeaders } from './headers.ts';
import { type Lab, Untested } from './lab.ts';
import type { SendOptions, Session } from './session.ts';
import { watchForChanges } from './subscriptions.ts';
import { declared } from './survey.ts';

const MAX_ROUNDS = 8;
/** How long to listen for what a server sends about a call after its reply. */
const AFTERMATH_MS = 60;

export interface Trial {
  sample: Sample;
  /** The tool's definition; empty if the list lacks it. */
  tool: JsonObject;
}

export interface SampleRun extends Trial {
  /** One call, and one more for each round of questions. */
  rounds: Call[];
  last: Call;
  /** All that came while it ran. */
  meanwhile: Heard[];
  ms: number;
}

export function isReadOnly(tool: JsonObject): boolean {
  return at(tool, 'annotations', 'readOnlyHint') === true;
}

export function needsTask(tool: JsonObject): boolean {
  return at(tool, 'execution', 'taskSupport') === 'required';
}

/** The only calls of its tools that the server gets. */
export async function trials(lab: Lab): Promise<Trial[]> {
  const { samples, callReadOnly } = lab.setting;
  if (samples.length === 0 && !callReadOnly) {
    throw new Untested('It needs sample calls: give --samples or --call-read-only.');
  }
  const tools = (await declared(lab, 'tools')).map(({ item }) => item);
  const given = samples.map((sample) => ({
    sample,
    tool: tools.find(({ name }) => name === sample.name) ?? {},
  }));
  const found = tools
    .filter((tool) => callReadOnly && isReadOnly(tool))
    .filter((tool) => !given.some((trial) => trial.tool === tool))
    .map((tool) => ({ sample: { name: String(tool.name), arguments: guessInput(tool) }, tool }));
  return [...given, ...found];
}

/** The required arguments, each with the plainest value that its schema suggests. */
function guessInput({ inputSchema }: JsonObject): JsonObject {
  const guesses = itemsOf(at(inputSchema, 'required')).map((name) => {
    const schema = at(inputSchema, 'properties', String(name));
    const [type] = [at(schema, 'type')].flat();
    const number = at(schema, 'minimum') ?? 1;
    const plain = { number, integer: number, boolean: false, array: [], object: {} };
    const [listed] = [...itemsOf(at(schema, 'examples')), ...itemsOf(at(schema, 'enum'))];
    const named = at(schema, 'const') ?? at(schema, 'default') ?? listed;
    return [name, named ?? at(plain, String(type)) ?? '1'];
  });
  return Object.fromEntries(guesses);
}

export function callOptions(lab: Lab, { tool, sample }: Trial, more?: SendOptions): SendOptions {
  const headers = { ...(lab.isModern && paramHeaders(tool, sample.arguments)), ...more?.headers };
  return { waitMs: lab.setting.patience.fullMs, ...more, headers };
}

export function callParams({ sample }: Trial): JsonObject {
  return { name: sample.name, arguments: sample.arguments };
}

export function isQuestion(call: Call): boolean {
  return call.result?.resultType === 'input_required';
}

/** The members with which a call is sent again, to answer its questions. */
export function answersFor({ result }: Call, { sample }: Trial): JsonObject {
  const questions = entriesOf(result?.inputRequests);
  const answers = questions.map(([key, question]) => [key, answerTo(question, sample.answer)]);
  const inputResponses = answers.length > 0 ? Object.fromEntries(answers) : undefined;
  return { inputResponses, requestState: result?.requestState };
}

let lastToken = 1000;

/** Calls a tool, answers its questions, and asks for progress. */
export async function runTrial(lab: Lab, trial: Trial, logLevel: string): Promise<SampleRun> {
  const session = await lab.session('able');
  const hasLogs = lab.declares('logging');
  if (hasLogs && !lab.isModern) await session.request('logging/setLevel', { level: logLevel });
  session.form = trial.sample.answer;
  const [started, firstHeard] = [performance.now(), session.heard.length];
  const rounds: Call[] = [];
  let last: Call | undefined;
  do {
    // A number, since that is what servers turn into a string. A cancelled call has a string.
    const progressToken = ++lastToken;
    const meta = { progressToken, ...(lab.isModern && { [MetaKey.logLevel]: logLevel }) };
    const params = { ...callParams(trial), ...(last && answersFor(last, trial)) };
    last = await lab.requestOn(session, 'tools/call', params, callOptions(lab, trial, { meta }));
    rounds.push(last);
  } while (lab.isModern && isQuestion(last) && rounds.length < MAX_ROUNDS);
  session.form = undefined;
  const ms = performance.now() - started;
  return { ...trial, rounds, last, meanwhile: session.heard.slice(firstHeard), ms };
}

export function heardIn({ meanwhile }: SampleRun, method: string): Heard[] {
  return meanwhile.filter((heard) => heard.method === method);
}

export async function runSamples(lab: Lab): Promise<SampleRun[]> {
  const planned = await lab.once(trials);
  if (planned.length === 0) throw new Untested('No tool is marked read-only.');
  const session: Session = await lab.session('able');
  await watchForChanges(lab, session);
  const runs: SampleRun[] = [];
  for (const trial of planned) runs.push(await runTrial(lab, trial, 'debug'));
  await session.pause(AFTERMATH_MS);
  return runs;
}

/** Calls again each tool that asked, logged or reported progress, as a client that wants none of it. */
export async function runSamplesBare(lab: Lab): Promise<Call[]> {
  const calls: Call[] = [];
  for (const run of await lab.once(runSamples)) {
    if (run.rounds.length === 1 && run.meanwhile.every(({ method }) => !method)) continue;
    calls.push(await lab.request('tools/call', callParams(run), callOptions(lab, run)));
  }
  return calls;
}
