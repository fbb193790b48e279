import { at, itemsOf, type JsonObject, objectsOf } from '../json.ts';
import type { Call } from '../wire/transcript.ts';
import { type Lab, Untested } from './lab.ts';

/** A name that no server has. */
export const NO_SUCH = 'tenon_conformance_no_such_name';
export const MAX_PAGES = 100;
/** How many resources are read, and how many prompts got. */
const MAX_TRIED = 20;
const MAX_COMPLETED = 5;
const MAX_READ_LENGTH = 8 * 2 ** 20;

export const LISTS = {
  tools: { method: 'tools/list', capability: 'tools', key: 'name' },
  prompts: { method: 'prompts/list', capability: 'prompts', key: 'name' },
  resources: { method: 'resources/list', capability: 'resources', key: 'uri' },
  resourceTemplates: {
    method: 'resources/templates/list',
    capability: 'resources',
    key: 'uriTemplate',
  },
} as const;

export type ListName = keyof typeof LISTS;

export interface Listed {
  item: JsonObject;
  page: Call;
}

export interface Listing {
  name: ListName;
  pages: Call[];
  items: Listed[];
  /** The names or URIs, in order. */
  keys: unknown[];
  /** The page that gave a cursor which an earlier one had given. */
  loop?: Call;
}

export async function readList(lab: Lab, name: ListName): Promise<Listing> {
  const pages: Call[] = [];
  const cursors = new Set<string>();
  let cursor: unknown;
  let loop: Call | undefined;
  do {
    const page = await lab.request(LISTS[name].method, { cursor });
    cursor = page.result?.nextCursor;
    if (typeof cursor === 'string' && cursors.has(cursor)) loop = page;
    else pages.push(page);
    if (typeof cursor === 'string') cursors.add(cursor);
  } while (typeof cursor === 'string' && !loop && pages.length < MAX_PAGES);
  const items = pages.flatMap((page) =>
    objectsOf(page.result?.[name]).map((item) => ({ item, page })),
  );
  return { name, pages, items, keys: items.map(({ item }) => item[LISTS[name].key]), loop };
}

/** Each list, declared or not. */
const listers = Object.fromEntries(
  Object.keys(LISTS).map((name) => [
    name,
    (lab: Lab): Promise<Listing> => readList(lab, name as ListName),
  ]),
) as Record<ListName, (lab: Lab) => Promise<Listing>>;

export function listing(lab: Lab, name: ListName): Promise<Listing> {
  return lab.once(listers[name]);
}

export function needs(lab: Lab, ...capability: string[]): void {
  if (lab.closure && !lab.opening?.result) throw new Untested(lab.closure);
  if (!lab.declares(...capability)) {
    throw new Untested(`The server does not declare ${capability.join('.')}.`);
  }
}

export async function declared(lab: Lab, name: ListName): Promise<Listed[]> {
  needs(lab, LISTS[name].capability);
  return (await listing(lab, name)).items;
}

/** The lists that the server declares and gives. */
export async function servedLists(lab: Lab): Promise<Listing[]> {
  const listings: Listing[] = [];
  for (const name of Object.keys(LISTS) as ListName[]) {
    if (lab.declares(LISTS[name].capability)) listings.push(await listing(lab, name));
  }
  return listings.filter(({ pages }) => pages[0]?.result);
}

export async function readResources(lab: Lab): Promise<Call[]> {
  const reads: Call[] = [];
  let length = 0;
  const uris = (await declared(lab, 'resources')).map(({ item }) => item.uri);
  for (const uri of spread(uris.filter((one) => typeof one === 'string'))) {
    const read = await lab.request('resources/read', { uri });
    reads.push(read);
    length += read.reply?.length ?? 0;
    if (length > MAX_READ_LENGTH) break;
  }
  return reads;
}

export function requiredArguments(prompt: JsonObject): string[] {
  return objectsOf(prompt.arguments).flatMap(({ name, required }) => (required ? `${name}` : []));
}

export async function getPrompts(lab: Lab): Promise<Call[]> {
  const gets: Call[] = [];
  for (const { item } of spread(await declared(lab, 'prompts'))) {
    // "1" also passes for a number.
    const input = Object.fromEntries(requiredArguments(item).map((name) => [name, '1']));
    gets.push(await lab.request('prompts/get', { name: item.name, arguments: input }));
  }
  return gets;
}

/** Asks for the completions of some arguments of prompts and variables of templates. */
export async function complete(lab: Lab): Promise<Call[]> {
  const prompts = lab.declares('prompts') ? await declared(lab, 'prompts') : [];
  const templates = lab.declares('resources') ? await declared(lab, 'resourceTemplates') : [];
  const ofPrompts = prompts.flatMap(({ item }) =>
    objectsOf(item.arguments).map(({ name }) => ({
      name,
      ref: { type: 'ref/prompt', name: item.name },
    })),
  );
  const ofTemplates = templates.flatMap(({ item: { uriTemplate: uri } }) => {
    const name = /\{\W?(\w+)/.exec(String(uri))?.[1];
    return name ? { name, ref: { type: 'ref/resource', uri } } : [];
  });
  const calls: Call[] = [];
  for (const { name, ref } of [ofPrompts, ofTemplates].flatMap((all) =>
    spread<JsonObject>(all, MAX_COMPLETED),
  )) {
    calls.push(await lab.request('completion/complete', { ref, argument: { name, value: '' } }));
  }
  return calls;
}

/**
 * Whether a call of a tool that does not exist is safe. A server with one tool may not look at the
 * name, so that tool must be one that only reads, or that cannot run with no arguments.
 */
export async function mayCallUnknownTool(lab: Lab): Promise<boolean> {
  const tools = lab.declares('tools') ? await declared(lab, 'tools') : undefined;
  if (tools?.length !== 1) return tools !== undefined;
  const only = tools[0]?.item;
  return (
    at(only, 'annotations', 'readOnlyHint') === true ||
    itemsOf(at(only, 'inputSchema', 'required')).length > 0
  );
}

/** The methods that name something, and can safely be asked for what does not exist. */
export async function namingMethods(lab: Lab): Promise<string[]> {
  return [
    (await mayCallUnknownTool(lab)) && 'tools/call',
    lab.declares('prompts') && 'prompts/get',
    lab.declares('resources') && 'resources/read',
  ].filter((method) => method !== false);
}

export function askUnknownMethod(lab: Lab): Promise<Call> {
  return lab.request(`${NO_SUCH}/method`);
}

export async function readMissingResource(lab: Lab): Promise<Call> {
  needs(lab, 'resources');
  return lab.request('resources/read', { uri: `tenon-conformance://resources/${NO_SUCH}` });
}

export async function getUnknownPrompt(lab: Lab): Promise<Call> {
  needs(lab, 'prompts');
  return lab.request('prompts/get', { name: NO_SUCH });
}

/** At most `count` of the items, from the first to the last. */
function spread<Item>(items: Item[], count = MAX_TRIED): Item[] {
  if (items.length <= count) return items;
  const step = (items.length - 1) / (count - 1);
  return Array.from({ length: count }, (_, index) => items[Math.round(index * step)] as Item);
}
