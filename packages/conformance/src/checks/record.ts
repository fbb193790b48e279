import { at, entriesOf, isObject, type JsonObject, objectsOf } from '../json.ts';
import type { Lab } from '../lab/lab.ts';
import { isQuestion } from '../lab/sample-calls.ts';
import type { Session } from '../lab/session.ts';
import type { Call, Heard } from '../wire/transcript.ts';
import { replied } from './check.ts';

export const NO_QUESTIONS = 'The server asked nothing. Give a sample call that makes it ask.';

export function messagesOf(lab: Lab): Heard[] {
  return lab.heard.filter(isMeantAsMessage);
}

/** As against a log line, in JSON or not. */
export function isMeantAsMessage({ value }: Heard): boolean {
  return isObject(value) && ['jsonrpc', 'id', 'result', 'params'].some((key) => key in value);
}

export function notificationsOf(lab: Lab, method: string): Heard[] {
  return lab.heard.filter((heard) => heard.method === method);
}

/** The sound requests that got a result. One that made a task holds that, in place of its own. */
export function answeredOf(lab: Lab, ...methods: string[]): Call[] {
  return lab.calls.filter(({ isSound, result, method, message }) => {
    const isWanted = methods.length === 0 || methods.includes(String(method));
    return isSound && result && method && isWanted && !at(message, 'params', 'task');
  });
}

export interface Asked {
  /** With `method` and `params`. */
  question: unknown;
  heard: Heard;
  session: Session;
}

/** What the server asked of the client, in either era. */
export function questionsAsked(lab: Lab, method?: string): Asked[] {
  const all = lab.sessions.flatMap((session) =>
    session.heard.flatMap((heard) => {
      const embedded = entriesOf(lab.isModern && at(heard.value, 'result', 'inputRequests'));
      const questions = heard.isRequest ? [heard.value] : embedded.map(([, question]) => question);
      return questions.map((question) => ({ question, heard, session }));
    }),
  );
  return all.filter(({ question }) => !method || at(question, 'method') === method);
}

export interface Carried {
  item: JsonObject;
  call: Call;
}

/** The content blocks of tool results and prompts. */
export function blocksOf(lab: Lab, ...methods: string[]): Carried[] {
  const sources = methods.length > 0 ? methods : ['tools/call', 'prompts/get'];
  return answeredOf(lab, ...sources).flatMap((call) => {
    const ofMessages = objectsOf(call.result?.messages).map(({ content }) => content);
    const blocks = [...objectsOf(call.result?.content), ...objectsOf(ofMessages)];
    return blocks.map((item) => ({ item, call }));
  });
}

/** The contents of resources, read or embedded. */
export function contentsOf(lab: Lab): Carried[] {
  const read = answeredOf(lab, 'resources/read').flatMap((call) =>
    objectsOf(call.result?.contents).map((item) => ({ item, call })),
  );
  return [...read, ...embeddedOf(lab)];
}

export function embeddedOf(lab: Lab, ...methods: string[]): Carried[] {
  return blocksOf(lab, ...methods).flatMap(({ item: { resource }, call }) =>
    isObject(resource) ? { item: resource, call } : [],
  );
}

/** Whether a tool ran to its end. With no reply at all, that is not known. */
export function isServed(call: Call): boolean {
  const { result } = replied(call);
  return result !== undefined && !result.isError && !isQuestion(call);
}

export function textsOf(result: JsonObject | undefined): string[] {
  return objectsOf(result?.content).flatMap(({ text }) => (typeof text === 'string' ? text : []));
}

export function repeated<Item>(items: Item[], keyOf: (item: Item) => unknown): Item[] {
  const seen = new Set<unknown>();
  return items.filter((item) => seen.size === seen.add(keyOf(item)).size);
}
