import { supports } from '@tenon-mcp/protocol/schema';
import { at, isObject, show } from '../json.ts';
import { Untested } from '../lab/lab.ts';
import { LEGACY, MODERN, since } from '../revisions.ts';
import { MAX_UNASKED } from '../wire/connection.ts';
import type { Heard } from '../wire/transcript.ts';
import { sendBrokenJson } from './bad-input.ts';
import { type Check, Code, each, type Fault, type Finding, fault, Page } from './check.ts';
import { messagesOf, repeated } from './record.ts';

const NOTHING_HEARD = 'The server sent no message.';
const DEFINED_CODES: unknown[] = [
  Code.headerMismatch,
  Code.missingCapability,
  Code.unsupportedVersion,
];
const WITHDRAWN_CODES: unknown[] = [Code.resourceNotFound, -32042];

function flawOfEnvelope({ value, method, params, isResponse }: Heard): string | undefined {
  if (!isObject(value)) return value === undefined ? 'is not JSON' : 'is not an object';
  if (value.jsonrpc !== '2.0') return `has ${show(value.jsonrpc)} for "jsonrpc"`;
  if (method) {
    if (params !== undefined && !isObject(params)) return 'has params that are not an object';
    return method.startsWith('notifications/') && 'id' in value
      ? 'is a notification with an id'
      : undefined;
  }
  if (!isResponse) return 'is no request, response or notification';
  if ('result' in value === 'error' in value) return 'needs exactly one of "result" and "error"';
  return 'result' in value && !isObject(value.result)
    ? 'has a result that is not an object'
    : undefined;
}

function faultOfResponseId(heard: Heard): Fault | undefined {
  const { answers, id } = heard;
  const isAnonymousError = (id ?? null) === null && at(heard.value, 'error') !== undefined;
  if (!answers) {
    return isAnonymousError ? undefined : fault(`No open request has the id ${show(id)}.`, heard);
  }
  const wasUnread = !answers.isSound || (answers.status ?? 0) >= 400;
  if (!answers.isRequest || id === answers.message.id || (isAnonymousError && wasUnread))
    return undefined;
  return fault(
    `The request's id is ${show(answers.message.id)}, and its response's is ${show(id)}.`,
    heard,
  );
}

/** The errors in reply to requests that name the modern revision, with their codes. */
function modernErrors(heard: Heard[]): { heard: Heard; code: number }[] {
  return heard.flatMap((one) => {
    const code = at(one.value, 'error', 'code');
    const isOurs = one.answers?.isSound && one.answers.method !== 'initialize';
    return isOurs && typeof code === 'number' ? { heard: one, code } : [];
  });
}

/** What holds for every message that a server sends. */
export const messageChecks: Check[] = [
  {
    id: 'jsonrpc.envelope',
    title: 'Every message is a JSON-RPC 2.0 request, response or notification.',
    level: 'MUST',
    spec: Page.messages('messages'),
    hint: 'Give each message "jsonrpc": "2.0", and each response an object in "result" or in "error".',
    judge: (lab) =>
      each(
        lab.setting.transport === 'stdio' ? messagesOf(lab) : lab.heard,
        NOTHING_HEARD,
        (heard) => {
          const mayBatch = supports(lab.revision, 'batches') || heard.answers?.isSound === false;
          const flaw = heard.isInBatch && !mayBatch ? 'is in a batch' : flawOfEnvelope(heard);
          return flaw !== undefined && fault(`A message ${flaw}.`, heard);
        },
      ),
  },
  {
    id: 'jsonrpc.utf8',
    title: 'Messages are in UTF-8.',
    level: 'MUST',
    revisions: since('2025-03-26'),
    spec: 'basic/transports',
    hint: 'Set the encoding of the output to UTF-8; do not leave it to the locale.',
    judge: (lab) =>
      each(lab.heard, NOTHING_HEARD, (heard) => {
        return (
          heard.flaw === 'encoding' && fault('A message holds bytes that are not UTF-8.', heard)
        );
      }),
  },
  {
    id: 'jsonrpc.error-object',
    title: 'An error has an integer code and a message.',
    level: 'MUST',
    spec: Page.messages('responses'),
    hint: 'Send "error": { "code": -32602, "message": "…" }.',
    judge(lab): Finding {
      const errors = lab.heard.filter(({ value }) => at(value, 'jsonrpc') && at(value, 'error'));
      return each(errors, 'The server sent no error.', (heard) => {
        const error = at(heard.value, 'error');
        const isSound =
          Number.isInteger(at(error, 'code')) && typeof at(error, 'message') === 'string';
        return !isSound && fault(`An error is ${show(error)}.`, heard);
      });
    },
  },
  {
    id: 'jsonrpc.response-id',
    title: 'A request gets one response, with the same id.',
    level: 'MUST',
    spec: Page.messages('responses'),
    hint: 'Copy the id as it came, a number as a number and a string as a string, and reply once.',
    judge: (lab) =>
      each(
        lab.heard.filter(({ isResponse }) => isResponse),
        NOTHING_HEARD,
        faultOfResponseId,
      ),
  },
  {
    id: 'jsonrpc.unreadable-id',
    title: 'An error to a message whose id cannot be read leaves the id out.',
    level: 'ADVICE',
    revisions: since('2025-11-25'),
    spec: 'basic#error-responses',
    hint: 'JSON-RPC says null here, but the schema of this revision refuses it, and so do strict clients.',
    async probe(lab): Promise<Finding> {
      await lab.once(sendBrokenJson);
      const errors = lab.heard.filter(({ isResponse, id }) => isResponse && (id ?? null) === null);
      return each(errors, 'The server sent no such error.', (heard) => {
        return heard.id === null && fault('An error has "id": null.', heard);
      });
    },
  },
  {
    id: 'jsonrpc.answers',
    title: 'Every request is answered.',
    level: 'MUST',
    spec: Page.messages('responses'),
    hint: 'Reply even when a handler fails. If the server is only slow, raise --timeout.',
    judge(lab): Finding {
      const owed = lab.calls.filter(
        (call) => call.isRequest && call.isSound && !call.isWaived && !call.excuse,
      );
      if (!lab.opening?.reply && Number(lab.opening?.status) >= 400)
        throw new Untested('No MCP endpoint answered.');
      return each(owed, 'No request could be sent.', (call) => {
        return !call.reply && fault(`${call.method} got ${call.outcome}.`, call);
      });
    },
  },
  {
    id: 'jsonrpc.request-ids',
    title: "The server's own requests have string or integer ids, each used once.",
    level: 'MUST',
    revisions: LEGACY,
    spec: Page.messages('requests'),
    hint: 'Number the requests of a session with a counter.',
    judge: (lab) =>
      each(
        lab.sessions
          .map(({ heard }) => heard.filter(({ isRequest }) => isRequest))
          .filter((all) => all.length),
        'The server made no request.',
        (requests) => [
          ...requests
            .filter(({ id }) => typeof id !== 'string' && !Number.isInteger(id))
            .map((heard) => fault(`A request has the id ${show(heard.id)}.`, heard)),
          ...repeated(requests, ({ id }) => id).map((heard) =>
            fault(`The id ${show(heard.id)} is used again.`, heard),
          ),
        ],
      ),
  },
  {
    id: 'jsonrpc.reserved-codes',
    title: 'No error has a withdrawn code, or an undefined one from -32020 to -32099.',
    level: 'MUST',
    revisions: MODERN,
    spec: 'basic#error-codes',
    hint: 'Use -32602 for a missing resource, and codes outside -32768 to -32000 for your own errors.',
    judge: (lab) =>
      each(modernErrors(lab.heard), 'The server sent no error.', ({ heard, code }) => {
        const isReserved = code <= -32020 && code >= -32099 && !DEFINED_CODES.includes(code);
        return (
          (isReserved || WITHDRAWN_CODES.includes(code)) &&
          fault(`An error has the code ${code}.`, heard)
        );
      }),
  },
  {
    id: 'jsonrpc.legacy-codes',
    title: "The server's own error codes lie outside -32768 to -32000.",
    level: 'SHOULD',
    revisions: MODERN,
    spec: 'basic#error-codes',
    hint: 'Use -32603 for an internal error, and codes outside that range for your own.',
    judge: (lab) =>
      each(modernErrors(lab.heard), 'The server sent no error.', ({ heard, code }) => {
        const isStandard = code === Code.parseError || (code <= -32600 && code >= -32603);
        const isJudgedAbove = WITHDRAWN_CODES.includes(code) || (code <= -32020 && code >= -32099);
        const isReserved = code <= -32000 && code >= -32768 && !isStandard && !isJudgedAbove;
        return isReserved && fault(`An error has the code ${code}.`, heard);
      }),
  },
  {
    id: 'jsonrpc.flood',
    title: 'The server does not flood the client.',
    level: 'SHOULD',
    spec: 'server/utilities/logging#implementation-considerations',
    hint: 'Limit the rate of log messages and progress.',
    judge(lab): Finding {
      return each(
        lab.sessions.filter(({ heard }) => heard.length > 0),
        NOTHING_HEARD,
        ({ isFlooded, heard }) => {
          const example = heard.findLast(({ answers }) => !answers);
          return (
            isFlooded && fault(`It sent over ${MAX_UNASKED} messages that answer nothing.`, example)
          );
        },
      );
    },
  },
];
