import { at, show } from '../json.ts';
import { inBase64, paramHeaders, SESSION_HEADER, VERSION_HEADER } from '../lab/headers.ts';
import { type Lab, Untested } from '../lab/lab.ts';
import { callOptions, callParams, trials } from '../lab/sample-calls.ts';
import { askUnknownMethod, namingMethods } from '../lab/survey.ts';
import { MODERN } from '../revisions.ts';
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
  replied,
} from './check.ts';
import { askWith, expectStatus } from './http.ts';
import { UNKNOWN_VERSION } from './lifecycle.ts';
import { askInUnknownVersion, askWithoutCapabilities } from './stateless.ts';

const PAGE = 'basic/transports/streamable-http';

/** Each request that needs `Mcp-Name`, for something that does not exist. */
async function askByName(
  lab: Lab,
  subject: string,
  header: string | undefined,
): Promise<Record<string, Call>> {
  const calls: Record<string, Call> = {};
  for (const method of await namingMethods(lab)) {
    const params = method === 'resources/read' ? { uri: NO_SUCH } : { name: NO_SUCH };
    calls[`${method} with ${subject}`] = await lab.request(method, params, {
      headers: { 'Mcp-Name': header },
      isUnsound: true,
    });
  }
  return calls;
}

function expectMismatches(calls: Record<string, Call | undefined>): Fault[] {
  return Object.entries(calls).flatMap(([subject, call]) => {
    return (
      (call &&
        (expectCode(call, Code.headerMismatch, subject) ?? expectStatus(call, 400, subject))) ??
      []
    );
  });
}

const checks: Check[] = [
  {
    id: 'http.headers-required',
    title: 'A request that lacks a standard header gets 400 with error -32020.',
    level: 'MUST',
    spec: `${PAGE}#server-validation`,
    hint: `Require ${VERSION_HEADER} and Mcp-Method, and Mcp-Name where the request names something.`,
    probe: async (lab) =>
      expectMismatches({
        'A request with no Mcp-Method': await askWith(lab, { 'Mcp-Method': undefined }),
        ...(await askByName(lab, 'no Mcp-Name', undefined)),
        // A server of both eras may take this for the request of an old client.
        [`A request with no ${VERSION_HEADER}`]: lab.setting.probe.isDualEra
          ? undefined
          : await askWith(lab, { [VERSION_HEADER]: undefined }),
      }),
  },
  {
    id: 'http.headers-match',
    title: 'A header that differs from the body gets 400 with error -32020.',
    level: 'MUST',
    spec: `${PAGE}#server-validation`,
    hint: 'Compare each with the body: a proxy routes by the one while you act on the other.',
    async probe(lab): Promise<Finding> {
      const version = await askWith(lab, { [VERSION_HEADER]: UNKNOWN_VERSION });
      return expectMismatches({
        'A false Mcp-Method': await askWith(lab, { 'Mcp-Method': 'other/method' }),
        ...(await askByName(lab, 'a false Mcp-Name', 'other')),
        // It is an unknown version too, and either error is right.
        [`A false ${VERSION_HEADER}`]:
          version.code === Code.unsupportedVersion ? undefined : version,
      });
    },
  },
  {
    id: 'http.headers-encoded',
    title: 'A name in base64 is decoded before it is compared.',
    level: 'MUST',
    spec: `${PAGE}#value-encoding`,
    hint: 'Decode a value of the form =?base64?…?=.',
    async probe(lab): Promise<Finding> {
      const calls = Object.entries(await askByName(lab, 'an encoded name', inBase64(NO_SUCH)));
      return each(
        calls,
        'The server declares no tools, prompts or resources.',
        ([subject, call]) => {
          return (
            replied(call).code === Code.headerMismatch &&
            fault(`${subject} got ${call.outcome}.`, call)
          );
        },
      );
    },
  },
  {
    id: 'http.header-case',
    title: 'The case of the name of a header does not matter.',
    level: 'MUST',
    spec: `${PAGE}#case-sensitivity`,
    hint: 'Compare header names without regard to case.',
    async probe(lab): Promise<Finding> {
      const headers = { 'MCP-METHOD': lab.plainMethod, 'mcp-protocol-version': lab.revision };
      const call = await lab.request(lab.plainMethod, {}, { headers });
      return expectResult(call, 'A request with MCP-METHOD');
    },
  },
  {
    id: 'http.param-headers',
    title: 'An Mcp-Param header is decoded; a missing or false one gets 400 with error -32020.',
    level: 'MUST',
    spec: `${PAGE}#server-behavior-for-custom-headers`,
    hint: 'Compare the header of each "x-mcp-header" argument with its value in the body.',
    async probe(lab): Promise<Finding> {
      for (const trial of await lab.once(trials)) {
        const [name, sent] =
          Object.entries(paramHeaders(trial.tool, trial.sample.arguments)).find(
            ([, value]) => value,
          ) ?? [];
        if (!name || !sent) continue;
        const callWith = (value: string | undefined): Promise<Call> =>
          lab.request(
            'tools/call',
            callParams(trial),
            callOptions(lab, trial, { headers: { [name]: value }, isUnsound: true }),
          );
        const encoded = await callWith(sent.startsWith('=?base64?') ? sent : inBase64(sent));
        if (encoded.code === Code.headerMismatch)
          return fault(`It refused ${name} in base64.`, encoded);
        return expectMismatches({
          [`A call with no ${name}`]: await callWith(undefined),
          [`A false ${name}`]: await callWith(NO_SUCH),
        });
      }
      throw new Untested('No sample call has an argument with "x-mcp-header".');
    },
  },
  {
    id: 'http.error-statuses',
    title: 'An unknown method gets 404; a bad version, envelope or capability gets 400.',
    level: 'MUST',
    spec: `${PAGE}#protocol-version-header`,
    hint: 'Choose the HTTP status by the error. Clients tell the eras apart by it.',
    async probe(lab): Promise<Finding> {
      const unknown = await lab.once(askUnknownMethod);
      const incapable = lab.calls.find(({ code }) => code === Code.missingCapability);
      return [
        expectStatus(unknown, 404, 'An unknown method') ??
          expectCode(unknown, Code.methodNotFound, 'An unknown method'),
        expectStatus(await lab.once(askInUnknownVersion), 400, 'An unknown version'),
        expectStatus(
          await lab.once(askWithoutCapabilities),
          400,
          'A request with no client capabilities',
        ),
        incapable && expectStatus(incapable, 400, 'Error -32021'),
      ].filter((failure) => failure !== undefined);
    },
  },
  {
    id: 'http.post-only',
    title: 'A server with no sessions answers GET and DELETE with 405.',
    level: 'SHOULD',
    spec: `${PAGE}#earlier-streamable-http-revisions`,
    hint: 'Reply 405 Method Not Allowed.',
    async probe(lab): Promise<Finding> {
      if (lab.setting.probe.isDualEra) throw new Untested('The server takes the handshake too.');
      const session = await lab.session();
      const calls = [await session.visit('GET'), await session.visit('DELETE')];
      return calls.flatMap((call) => expectStatus(call, 405, String(call.http?.method)) ?? []);
    },
  },
  {
    id: 'http.no-session',
    title: 'A server with no handshake ignores session and event ids, and gives no session.',
    level: 'SHOULD',
    spec: `${PAGE}#earlier-streamable-http-revisions`,
    hint: `Neither read nor write ${SESSION_HEADER}.`,
    async probe(lab): Promise<Finding> {
      if (lab.setting.probe.isDualEra) throw new Untested('The server takes the handshake too.');
      const call = await askWith(lab, { [SESSION_HEADER]: NO_SUCH, 'Last-Event-ID': NO_SUCH });
      if (!call.result) return fault(`A request with such ids got ${call.outcome}.`, call);
      const minting = lab.calls.find(({ http }) => http?.replyHeaders['mcp-session-id']);
      return minting && fault('A response has a session id.', minting);
    },
  },
  {
    id: 'http.own-stream',
    title: 'Progress comes on the stream of its own request.',
    level: 'MUST',
    spec: `${PAGE}#receiving-messages`,
    hint: "Write a request's notifications to its own response, not to a shared stream.",
    judge(lab): Finding {
      const reports = lab.heard.filter(({ method }) => method === 'notifications/progress');
      return each(reports, 'The server reported no progress.', (heard) => {
        const token = at(heard.params, 'progressToken');
        const isOwn = token === at(heard.stream?.message, 'params', '_meta', 'progressToken');
        return (
          !isOwn && fault(`Progress for ${show(token)} came on another request's stream.`, heard)
        );
      });
    },
  },
];

export const httpStatelessChecks: Check[] = checks.map((check) => ({
  ...check,
  revisions: MODERN,
  transport: 'http',
}));
