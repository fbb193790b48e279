import { isDeepStrictEqual } from 'node:util';
import { show } from '../json.ts';
import { type Lab, Untested } from '../lab/lab.ts';
import { LISTS, type Listing, listing, needs, servedLists } from '../lab/survey.ts';
import { byEra, MODERN } from '../revisions.ts';
import type { Call } from '../wire/transcript.ts';
import {
  type Check,
  Code,
  each,
  expectCode,
  expectResult,
  type Finding,
  fault,
  NO_SUCH,
} from './check.ts';
import { repeated } from './record.ts';

const PAGINATION = 'server/utilities/pagination';
const ONE_PAGE = 'No list has a second page.';

async function pagedLists(lab: Lab): Promise<Listing[]> {
  return (await servedLists(lab)).filter(({ pages }) => pages.length > 1);
}

/** The two checks that tools, prompts and resources have alike. */
export function capabilityChecks(name: 'tools' | 'prompts' | 'resources'): Check[] {
  return [
    {
      id: `${name}.declared`,
      title: `A server with ${name} declares them.`,
      level: 'MUST',
      spec: `server/${name}#capabilities`,
      hint: `Add "${name}": {} to the capabilities. Clients do not ask without it.`,
      async probe(lab): Promise<Finding> {
        const { items, pages } = await listing(lab, name);
        if (items.length === 0) throw new Untested(`The server lists no ${name}.`);
        if (!lab.opening?.result) throw new Untested('The server gave no capabilities.');
        return lab.declares(name)
          ? undefined
          : fault(`It lists ${name} without declaring them.`, lab.opening, pages[0]);
      },
    },
    {
      id: `${name}.list`,
      title: `A server that declares ${name} lists them.`,
      // Before, "only use capabilities that were negotiated" leaves this implied.
      level: byEra('MUST', 'ADVICE'),
      spec: `server/${name}#capabilities`,
      hint: `Answer "${name}/list", if only with an empty list, or do not declare ${name}.`,
      async probe(lab): Promise<Finding> {
        needs(lab, name);
        return (await listing(lab, name)).pages
          .slice(0, 1)
          .flatMap((page) => expectResult(page) ?? []);
      },
    },
  ];
}

export const pagingChecks: Check[] = [
  {
    id: 'paging.invalid-cursor',
    title: 'An invalid cursor gets error -32602.',
    level: 'SHOULD',
    spec: `${PAGINATION}#error-handling`,
    hint: 'Refuse a cursor that you did not give out. A server that does not page gave out none.',
    async probe(lab): Promise<Finding> {
      const calls: Call[] = [];
      for (const { name } of await servedLists(lab)) {
        calls.push(await lab.request(LISTS[name].method, { cursor: NO_SUCH }));
      }
      return each(calls, 'The server gives no list.', (call) =>
        expectCode(call, Code.invalidParams, `${call.method} with a made-up cursor`),
      );
    },
  },
  {
    id: 'paging.stable-cursors',
    title: 'A cursor is accepted, and gives the same page each time.',
    level: 'SHOULD',
    spec: `${PAGINATION}#implementation-guidelines`,
    hint: 'Put the position in the cursor itself, and do not use it up.',
    async probe(lab): Promise<Finding> {
      const tries = [];
      for (const { name, pages } of await pagedLists(lab)) {
        // A cursor need not outlive its connection, so the first page is fetched anew.
        const { method } = LISTS[name];
        const cursor = (await lab.request(method)).result?.nextCursor;
        const second = await lab.request(method, { cursor });
        tries.push({ name, pages, second, again: await lab.request(method, { cursor }) });
      }
      return each(tries, ONE_PAGE, ({ name, pages, second, again }) => {
        const refused = [...pages, again].find(({ result }) => !result);
        if (refused) return expectResult(refused, `${refused.method} with the server's own cursor`);
        const isSame = isDeepStrictEqual(second.result?.[name], again.result?.[name]);
        return !isSame && fault('The same cursor gave two different pages.', second, again);
      });
    },
  },
  {
    id: 'paging.no-repeats',
    title: 'No item is on two pages.',
    level: 'ADVICE',
    spec: `${PAGINATION}#pagination-model`,
    hint: 'Start each page after the last item of the one before.',
    probe: async (lab) =>
      each(await pagedLists(lab), ONE_PAGE, ({ name, items }) =>
        repeated(items, ({ item }) => item[LISTS[name].key])
          .slice(0, 1)
          .map(({ item, page }) => fault(`${show(item[LISTS[name].key])} is listed again.`, page)),
      ),
  },
  {
    id: 'paging.one-cache-scope',
    title: 'All pages of a list have the same "cacheScope".',
    level: 'MUST',
    revisions: MODERN,
    spec: 'server/utilities/caching#interaction-with-pagination',
    hint: 'Choose the scope for the list, not for the page.',
    probe: async (lab) =>
      each(await pagedLists(lab), ONE_PAGE, ({ pages: [first, ...rest] }) => {
        const other = rest.find(
          ({ result }) => result && result.cacheScope !== first?.result?.cacheScope,
        );
        return other && fault(`Two pages of ${other.method} differ in scope.`, first, other);
      }),
  },
];
