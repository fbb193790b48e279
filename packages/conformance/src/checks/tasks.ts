import { describeIssues } from '@tenon-mcp/protocol/schema';
import * as z from 'zod';
import { at, objectsOf } from '../json.ts';
import { type Lab, Untested } from '../lab/lab.ts';
import { callOptions, callParams, needsTask, runSamples, trials } from '../lab/sample-calls.ts';
import { needs } from '../lab/survey.ts';
import { Integer } from '../shapes/content.ts';
import type { Call } from '../wire/transcript.ts';
import {
  type Check,
  Code,
  each,
  expectCode,
  expectResult,
  type Fault,
  type Finding,
  fault,
  NO_SUCH,
} from './check.ts';

import { successfulRuns } from './tool-calls.ts';

const PAGE = 'basic/utilities/tasks';
const TERMINAL = ['completed', 'failed', 'cancelled'];

function faultOfTask(task: unknown, statuses: string[], call: Call): Fault | undefined {
  const Time = z.string().refine((text) => Date.parse(text) > 0, 'Expected an ISO 8601 time');
  const { error } = z
    .object({
      taskId: z.string(),
      status: z.enum(statuses),
      createdAt: Time,
      lastUpdatedAt: Time,
      ttl: Integer.nullable(),
    })
    .safeParse(task);
  return error && fault(`In the task from ${call.method}: ${describeIssues(error)}.`, call);
}

async function followTask(lab: Lab): Promise<Fault | undefined> {
  const trial = (await lab.once(trials)).find(
    ({ tool }) => needsTask(tool) || at(tool, 'execution', 'taskSupport') === 'optional',
  );
  if (!trial) throw new Untested('No sample call is of a tool that runs as a task.');
  const session = await lab.session('able');
  session.form = trial.sample.answer;
  const created = await lab.requestOn(
    session,
    'tools/call',
    { ...callParams(trial), task: {} },
    callOptions(lab, trial),
  );
  const failure = expectResult(created) ?? faultOfTask(created.result?.task, ['working'], created);
  if (failure) return failure;
  const taskId = at(created.result, 'task', 'taskId');
  const outcome = await session.request('tasks/result', { taskId }, callOptions(lab, trial));
  if (!outcome.reply && session.isUsable) {
    await session.withdraw(outcome);
    throw new Untested('The task outlasted --timeout.');
  }
  if (
    outcome.result &&
    at(outcome.result, '_meta', 'io.modelcontextprotocol/related-task', 'taskId') !== taskId
  ) {
    return fault('The result does not name its task in "_meta".', outcome);
  }
  const state = await lab.requestOn(session, 'tasks/get', { taskId });
  const stateFailure = expectResult(state) ?? faultOfTask(state.result, TERMINAL, state);
  if (stateFailure) return stateFailure;
  const list = lab.declares('tasks', 'list') && (await lab.requestOn(session, 'tasks/list'));
  if (
    list &&
    !list.result?.nextCursor &&
    !objectsOf(list.result?.tasks).some((task) => task.taskId === taskId)
  ) {
    return fault('The task is not listed.', list);
  }
  if (!lab.declares('tasks', 'cancel')) return undefined;
  return expectCode(
    await lab.requestOn(session, 'tasks/cancel', { taskId }),
    Code.invalidParams,
    'Cancelling a finished task',
  );
}

/** Asks for a task of a tool that has none. */
async function askForTask(lab: Lab): Promise<Call> {
  const run = (await successfulRuns(lab)).find(
    ({ tool }) => (at(tool, 'execution', 'taskSupport') ?? 'forbidden') === 'forbidden',
  );
  if (!run) throw new Untested('No sample call succeeded on a tool with no tasks.');
  return lab.requestOn(
    await lab.session('able'),
    'tools/call',
    { ...callParams(run), task: {} },
    callOptions(lab, run),
  );
}

const checks: Check[] = [
  {
    id: 'tasks.unknown-task',
    title: 'An unknown task, or an invalid cursor of tasks, gets error -32602.',
    level: 'MUST',
    spec: `${PAGE}#protocol-errors`,
    hint: 'Look the task or the cursor up first, and refuse it with that code.',
    async probe(lab): Promise<Finding> {
      needs(lab, 'tasks');
      const methods = [
        'tasks/get',
        'tasks/result',
        ...(lab.declares('tasks', 'cancel') ? ['tasks/cancel'] : []),
      ];
      const calls: Call[] = [];
      for (const method of methods) calls.push(await lab.request(method, { taskId: NO_SUCH }));
      if (lab.declares('tasks', 'list'))
        calls.push(await lab.request('tasks/list', { cursor: NO_SUCH }));
      return calls.flatMap(
        (call) => expectCode(call, Code.invalidParams, `${call.method} of nothing known`) ?? [],
      );
    },
  },
  {
    id: 'tasks.required',
    title: 'A plain call of a tool that requires a task gets error -32601.',
    level: 'MUST',
    spec: `${PAGE}#tool-level-negotiation`,
    hint: 'Refuse it with a protocol error, or mark the task as "optional".',
    async probe(lab): Promise<Finding> {
      needs(lab, 'tasks', 'requests', 'tools', 'call');
      const runs = (await lab.once(runSamples)).filter(({ tool }) => needsTask(tool));
      // The section on errors allows -32600 here too.
      return each(runs, 'No sample call is of such a tool.', ({ last }) => {
        return (
          last.code !== Code.invalidRequest && expectCode(last, Code.methodNotFound, 'A plain call')
        );
      });
    },
  },
  {
    id: 'tasks.undeclared',
    title: 'A server with no tasks serves a call that asks for one as a plain call.',
    level: 'MUST',
    spec: `${PAGE}#task-support-and-handling`,
    hint: 'Ignore "task" in the params.',
    async probe(lab): Promise<Finding> {
      if (lab.declares('tasks', 'requests', 'tools', 'call'))
        throw new Untested('The server declares tasks.');
      const call = await askForTask(lab);
      return call.result?.content
        ? undefined
        : fault(`It got ${call.outcome}, with no content.`, call);
    },
  },
  {
    id: 'tasks.forbidden',
    title: 'A tool that cannot run as a task refuses to, with error -32601.',
    level: 'SHOULD',
    spec: `${PAGE}#tool-level-negotiation`,
    hint: 'Refuse "task" unless the tool\'s "taskSupport" is "optional" or "required".',
    async probe(lab): Promise<Finding> {
      needs(lab, 'tasks', 'requests', 'tools', 'call');
      return expectCode(await askForTask(lab), Code.methodNotFound, 'Asked for a task, it');
    },
  },
  {
    id: 'tasks.lifecycle',
    title: 'A task starts as "working", gives its result, and then stays finished.',
    level: 'MUST',
    spec: `${PAGE}#behavior-requirements`,
    hint: 'Give each task its id, status, times and "ttl", and name it in the "_meta" of its result.',
    probe(lab): Promise<Finding> {
      needs(lab, 'tasks', 'requests', 'tools', 'call');
      return followTask(lab);
    },
  },
];

/** The experimental tasks of one revision, which later left the core. */
export const taskChecks: Check[] = checks.map((check) => ({ ...check, revisions: ['2025-11-25'] }));
