import { isDeepStrictEqual } from 'node:util';
import { MetaKey } from '@tenon-mcp/protocol/schema';
import { at, itemsOf, show } from '../json.ts';
import { type Lab, Untested } from '../lab/lab.ts';
import { type Listing, readList, servedLists } from '../lab/survey.ts';
import { MODERN } from '../revisions.ts';
import type { Call } from '../wire/transcript.ts';
import { type Check, Code, each, expectCode, expectResult, type Finding, fault } from './check.ts';
import { UNKNOWN_VERSION } from './lifecycle.ts';
import { answeredOf } from './record.ts';

const COMPATIBILITY = 'basic/versioning#backward-compatibility-with-initialization-based-versions';
const CACHEABLE = [
  'server/discover',
  'tools/list',
  'prompts/list',
  'resources/list',
  'resources/templates/list',
  'resources/read',
];

export function askInUnknownVersion(lab: Lab): Promise<Call> {
  const meta = { [MetaKey.protocolVersion]: UNKNOWN_VERSION };
  return lab.request(lab.plainMethod, {}, { meta, isUnsound: true });
}

export function askWithoutCapabilities(lab: Lab): Promise<Call> {
  const meta = { [MetaKey.clientCapabilities]: undefined };
  return lab.request(lab.plainMethod, {}, { meta, isUnsound: true });
}

/** Reads each list twice here, then twice on a connection that began with no discovery. */
async function readListsAfresh(lab: Lab): Promise<{ before: Listing[]; after: Listing[] }[]> {
  const lists = [];
  for (const first of await servedLists(lab)) {
    const before = [await readList(lab, first.name), await readList(lab, first.name)];
    lists.push({ name: first.name, before, after: [] as Listing[] });
  }
  await lab.reconnect();
  for (const { name, after } of lists)
    after.push(await readList(lab, name), await readList(lab, name));
  return lists;
}

function haveSameItems([one, other]: (Listing | undefined)[]): boolean {
  return isDeepStrictEqual(new Set(one?.keys), new Set(other?.keys));
}

const checks: Check[] = [
  {
    id: 'versions.listed',
    title: '"server/discover" lists the version in which it was answered.',
    level: 'ADVICE',
    spec: 'server/discover#discoverresult',
    hint: 'List every version that you support in "supportedVersions": clients choose from it.',
    judge: (lab) =>
      each(
        answeredOf(lab, 'server/discover').slice(0, 1),
        '"server/discover" got no result.',
        (call) => {
          const versions = call.result?.supportedVersions;
          return (
            !itemsOf(versions).includes(lab.revision) && fault(`It lists ${show(versions)}.`, call)
          );
        },
      ),
  },
  {
    id: 'versions.unsupported',
    title: 'Any request in an unknown version gets error -32022, with the supported ones.',
    level: 'MUST',
    spec: 'basic/versioning#protocol-version-negotiation',
    hint: 'Check the version of every request, and give "supported" and "requested" in the error\'s data.',
    async probe(lab): Promise<Finding> {
      const call = await lab.once(askInUnknownVersion);
      const data = at(call.error, 'data');
      const isComplete =
        itemsOf(at(data, 'supported')).length > 0 && at(data, 'requested') === UNKNOWN_VERSION;
      return (
        expectCode(call, Code.unsupportedVersion, `A request in ${UNKNOWN_VERSION}`) ??
        (isComplete ? undefined : fault(`The error's data is ${show(data)}.`, call))
      );
    },
  },
  {
    id: 'versions.named-to-old-clients',
    title: 'A server with no handshake names its versions when it refuses "initialize".',
    level: 'SHOULD',
    spec: COMPATIBILITY,
    hint: 'Put the versions in that error: it is all that the user of an older client will see.',
    judge(lab): Finding {
      if (lab.setting.probe.isDualEra) throw new Untested('The server takes the handshake too.');
      const { handshake } = lab.setting.probe;
      if (JSON.stringify(handshake.error ?? '').includes(lab.revision)) return undefined;
      return fault(
        `"initialize" got ${handshake.outcome}, which does not name ${lab.revision}.`,
        handshake,
      );
    },
  },
  {
    id: 'versions.handshake-after-probe',
    title: 'A server of both eras still takes "initialize" after "server/discover".',
    level: 'ADVICE',
    spec: COMPATIBILITY,
    hint: 'A client whose probe timed out falls back on the same process. Let discovery settle nothing.',
    judge(lab): Finding {
      if (!lab.setting.probe.isDualEra) throw new Untested('The server takes no handshake.');
      return expectResult(lab.setting.probe.handshake, '"initialize" after the probe');
    },
  },
  {
    id: 'stateless.required-meta',
    title: 'A request that lacks a required member of "_meta" gets error -32602.',
    level: 'MUST',
    spec: 'basic#_meta',
    hint: 'Validate "_meta" on every request, and remember nothing from the last.',
    async probe(lab): Promise<Finding> {
      const call = await lab.once(askWithoutCapabilities);
      const failure = expectCode(call, Code.invalidParams, 'A request with no client capabilities');
      // To a server of both eras, a request with no version is one of an older client.
      if (failure || lab.setting.probe.isDualEra) return failure;
      const meta = { [MetaKey.protocolVersion]: undefined };
      const unversioned = await lab.request(lab.plainMethod, {}, { meta, isUnsound: true });
      if (unversioned.http && unversioned.code === Code.headerMismatch) return undefined;
      return expectCode(unversioned, Code.invalidParams, 'A request with no version');
    },
  },
  {
    id: 'stateless.client-info-optional',
    title: 'A request that does not name its client is served.',
    level: 'SHOULD',
    spec: 'basic#_meta',
    hint: 'Do not require "io.modelcontextprotocol/clientInfo", or behave differently for it.',
    async probe(lab): Promise<Finding> {
      const call = await lab.request(
        lab.plainMethod,
        {},
        { meta: { [MetaKey.clientInfo]: undefined } },
      );
      return expectResult(call, 'A request with no client information');
    },
  },
  {
    id: 'stateless.first-request',
    title: 'Any request can be the first of a connection.',
    level: 'MUST',
    spec: 'basic#statelessness',
    hint: 'Take all context from the request\'s own "_meta": a client need not discover first.',
    probe: async (lab) =>
      each(await lab.once(readListsAfresh), 'The server gives no list.', ({ after: [first] }) => {
        const page = first?.pages[0];
        return page && expectResult(page, `${page.method}, with no discovery before it,`);
      }),
  },
  {
    id: 'stateless.same-lists',
    title: 'Lists do not vary by connection.',
    level: 'MUST',
    spec: 'server/tools#capabilities',
    hint: 'Build lists from the state of the server and the credentials of the request alone.',
    async probe(lab): Promise<Finding> {
      // A list may change over time, and one that does so even on one connection proves nothing.
      const steady = (await lab.once(readListsAfresh)).filter(
        ({ before, after }) =>
          after[0]?.pages[0]?.result && haveSameItems(before) && haveSameItems(after),
      );
      return each(
        steady,
        'The server gives no steady list.',
        ({ before: [, old], after: [fresh] }) => {
          return (
            !haveSameItems([old, fresh]) &&
            fault(`The ${old?.name} differ on a second connection.`, old?.pages[0], fresh?.pages[0])
          );
        },
      );
    },
  },
  {
    id: 'stateless.no-requests',
    title: 'The server sends no requests.',
    level: 'MUST',
    spec: 'basic/patterns',
    hint: 'Ask through a result of the type "input_required".',
    judge: (lab) =>
      each(lab.heard, 'The server sent no message.', (heard) => {
        return heard.isRequest && fault(`It sent the request ${heard.method}.`, heard);
      }),
  },
  {
    id: 'results.type',
    title: 'Every result has a known "resultType".',
    level: 'MUST',
    spec: 'basic#resulttype',
    hint: 'Add "resultType": "complete" to every result that is not a question.',
    judge: (lab) =>
      each(answeredOf(lab), 'The server sent no result.', (call) => {
        const type = call.result?.resultType;
        const isKnown = type === 'complete' || type === 'input_required';
        return (
          !isKnown &&
          fault(`The result of ${call.method} has ${show(type)} for "resultType".`, call)
        );
      }),
  },
  {
    id: 'results.server-info',
    title: 'Every result names the server.',
    level: 'SHOULD',
    spec: 'basic#_meta',
    hint: `Put the name and version in "_meta", under "${MetaKey.serverInfo}".`,
    judge: (lab) =>
      each(answeredOf(lab), 'The server sent no result.', (call) => {
        return (
          !at(call.result, '_meta', MetaKey.serverInfo) &&
          fault(`The result of ${call.method} does not.`, call)
        );
      }),
  },
  {
    id: 'results.cache-hints',
    title: 'Discovery, lists and reads carry "ttlMs" and "cacheScope".',
    level: 'MUST',
    spec: 'server/utilities/caching#cacheable-results',
    sources: ['anthropics/claude-code#88128'],
    hint: '"ttlMs": 0 and "cacheScope": "private" are always safe.',
    judge(lab): Finding {
      const complete = answeredOf(lab, ...CACHEABLE).filter(
        ({ result }) => result?.resultType !== 'input_required',
      );
      return each(complete, 'The server sent no such result.', (call) => {
        const { ttlMs, cacheScope } = call.result ?? {};
        const isSound =
          Number.isInteger(ttlMs) &&
          Number(ttlMs) >= 0 &&
          (cacheScope === 'public' || cacheScope === 'private');
        return (
          !isSound &&
          fault(
            `${call.method} has ${show(ttlMs)} for "ttlMs" and ${show(cacheScope)} for "cacheScope".`,
            call,
          )
        );
      });
    },
  },
];

export const statelessChecks: Check[] = checks.map((check) => ({ ...check, revisions: MODERN }));
