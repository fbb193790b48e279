import { REVISIONS, supports } from '@tenon-mcp/protocol/schema';
import { show } from '../json.ts';
import type { Lab } from '../lab/lab.ts';
import { type Provocation, provoke } from '../lab/provoke.ts';
import type { Session } from '../lab/session.ts';
import { askUnknownMethod, namingMethods } from '../lab/survey.ts';
import { Call } from '../wire/transcript.ts';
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
  Page,
} from './check.ts';

const UNUSUAL_IDS = [0, -1, 2 ** 40, '', '9000', 'ключ "😀"'];

export function sendUnknownNotification(lab: Lab): Promise<Provocation> {
  return provoke(lab, () => ({ jsonrpc: '2.0', method: `notifications/${NO_SUCH}` }), {
    isSilenceRight: true,
  });
}

export function sendBrokenJson(lab: Lab): Promise<Provocation> {
  return provoke(lab, () => '{"jsonrpc": "2.0", "id": ');
}

async function sendInvalidRequests(lab: Lab): Promise<(Provocation & { subject: string })[]> {
  const sound = (session: Session): object => session.compose(lab.plainMethod);
  const writers: Record<string, (session: Session) => unknown> = {
    'A request with no "jsonrpc"': (session) => ({ ...sound(session), jsonrpc: undefined }),
    'A request whose method is a number': (session) => ({ ...sound(session), method: 7 }),
    'An empty array': () => [],
  };
  const sent = [];
  for (const [subject, write] of Object.entries(writers)) {
    sent.push({ subject, ...(await provoke(lab, write)) });
  }
  return sent;
}

/** Over HTTP, a refusal needs no body. */
function expectRefusal(call: Call, code: number, subject: string): Fault | undefined {
  return call.status === 400 ? undefined : expectCode(call, code, subject);
}

/** How a server meets requests that are odd or wrong. */
export const badInputChecks: Check[] = [
  {
    id: 'jsonrpc.id-types',
    title: 'Any string or integer serves as an id.',
    level: 'MUST',
    spec: Page.messages('requests'),
    hint: 'Tell a request by whether "id" is present, not by whether it is true, and keep its type.',
    async probe(lab): Promise<Finding> {
      for (const id of UNUSUAL_IDS) {
        const call = await lab.request(lab.plainMethod, {}, { id });
        const subject = `A request with the id ${show(id)}`;
        if (!call.result) return expectResult(call, subject);
        if (call.reply?.id !== id)
          return fault(`${subject} got the id ${show(call.reply?.id)} back.`, call);
      }
      return undefined;
    },
  },
  {
    id: 'jsonrpc.notification-silence',
    title: 'A notification gets no response, not even an error.',
    level: 'MUST',
    spec: Page.messages('notifications'),
    hint: 'Send nothing for a message with no id, even when its method is unknown.',
    async probe(lab): Promise<Finding> {
      await lab.once(sendUnknownNotification);
      const sent = lab.calls.filter(({ method, isRequest }) => method && !isRequest);
      // HTTP may refuse one with an error status, and say why in the body.
      return each(sent, 'None could be sent.', (call) => {
        return (
          call.reply &&
          (call.status ?? 0) < 400 &&
          fault(`${call.method} got ${call.outcome}.`, call)
        );
      });
    },
  },
  {
    id: 'jsonrpc.unknown-method',
    title: 'A request for an unknown method gets an error.',
    level: 'MUST',
    spec: Page.messages('messages'),
    hint: 'Reply with error -32601. Clients find out what a server offers by trying.',
    async probe(lab): Promise<Finding> {
      const call = await lab.once(askUnknownMethod);
      return call.error ? undefined : fault(`An unknown method got ${call.outcome}.`, call);
    },
  },
  {
    id: 'jsonrpc.unknown-method-code',
    title: 'The error for an unknown method is -32601.',
    level: 'ADVICE',
    spec: Page.messages('messages'),
    hint: 'Look the method up before validating its params, and use the code that JSON-RPC defines.',
    async probe(lab): Promise<Finding> {
      const refused = [await lab.once(askUnknownMethod)].filter(({ error }) => error);
      return each(refused, 'An unknown method got no error.', (call) =>
        expectCode(call, Code.methodNotFound, 'An unknown method'),
      );
    },
  },
  {
    id: 'jsonrpc.invalid-params',
    title: 'A request that lacks a required param gets error -32602.',
    level: 'ADVICE',
    spec: Page.messages('messages'),
    hint: 'Validate params before the handler runs, and use the code that JSON-RPC defines.',
    async probe(lab): Promise<Finding> {
      const calls: Call[] = [];
      for (const method of await namingMethods(lab)) {
        calls.push((await provoke(lab, (session) => session.compose(method))).call);
      }
      return each(calls, 'The server declares no tools, prompts or resources.', (call) =>
        expectRefusal(call, Code.invalidParams, `${call.method} with nothing named`),
      );
    },
  },
  {
    id: 'jsonrpc.parse-error',
    title: 'Text that is not JSON gets error -32700.',
    level: 'ADVICE',
    spec: Page.messages('messages'),
    hint: 'Reply with the error that JSON-RPC defines, so that a faulty client does not wait for ever.',
    probe: async (lab) =>
      expectRefusal((await lab.once(sendBrokenJson)).call, Code.parseError, 'Broken JSON'),
  },
  {
    id: 'jsonrpc.invalid-request',
    title: 'JSON that is not a request gets error -32600.',
    level: 'ADVICE',
    spec: Page.messages('messages'),
    hint: 'Reply with the error that JSON-RPC defines, and with the id where it can be read.',
    probe: async (lab) =>
      (await lab.once(sendInvalidRequests)).flatMap(
        ({ call, subject }) => expectRefusal(call, Code.invalidRequest, subject) ?? [],
      ),
  },
  {
    id: 'jsonrpc.survives',
    title: 'After a malformed or unknown message, the next request is served.',
    level: 'ADVICE',
    spec: Page.messages('messages'),
    hint: 'Catch errors for each message, not around the whole loop that reads them.',
    probe: async (lab) =>
      [
        await lab.once(sendUnknownNotification),
        await lab.once(sendBrokenJson),
        ...(await lab.once(sendInvalidRequests)),
      ]
        .filter(({ sentinel }) => !sentinel.result)
        .map(({ call, sentinel }) =>
          fault(`The next request got ${sentinel.outcome}.`, call, sentinel),
        ),
  },
  {
    id: 'jsonrpc.batch',
    title: 'Each request of a batch is answered.',
    level: 'MUST',
    revisions: REVISIONS.filter((revision) => supports(revision, 'batches')),
    spec: 'basic#batching',
    hint: 'Serve arrays of messages in this revision, or do not agree to it in "initialize".',
    async probe(lab): Promise<Finding> {
      const session = await lab.session();
      const members = [1, 2].map(() => new Call(session.compose(lab.plainMethod), false));
      session.calls.push(...members);
      for (const member of members) member.isOpen = false;
      const { call } = await provoke(lab, () => members.map(({ message }) => message), {
        isAnswered: () => members.every(({ reply }) => reply),
      });
      const served = members.filter(({ result }) => result).length;
      return served === 2
        ? undefined
        : fault(`Of two requests in a batch, ${served} got a result.`, call);
    },
  },
];
