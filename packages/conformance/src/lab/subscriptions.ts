import { MetaKey } from '@tenon-mcp/protocol/schema';
import { at, type JsonObject } from '../json.ts';
import type { Call, Heard } from '../wire/transcript.ts';
import type { Lab } from './lab.ts';
import type { Session } from './session.ts';
import { declared } from './survey.ts';

const MAX_SUBSCRIBED = 5;
/** Some servers hold back the headers of a stream until its first event. */
const STREAM_HEADERS_MS = 300;

export function subscriptionIdOf({ params }: Heard): unknown {
  return at(params, '_meta', MetaKey.subscriptionId);
}

/** The notifications of one `subscriptions/listen`. */
export function deliveredTo(listen: Call, session: Session): Heard[] {
  return session.heard.filter((heard) => {
    if (!heard.method || heard.order < listen.order) return false;
    return listen.http ? heard.stream === listen : subscriptionIdOf(heard) === listen.message.id;
  });
}

/** Subscribes in the way of the revision, so that any change from now on is heard. */
export async function watchForChanges(lab: Lab, session: Session): Promise<Call[]> {
  const resources = lab.declares('resources', 'subscribe') ? await declared(lab, 'resources') : [];
  const uris = resources.slice(0, MAX_SUBSCRIBED).map(({ item }) => item.uri);
  const calls: Call[] = [];
  if (lab.isModern) {
    const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
    // The second asks for little, to show whether the server keeps to a filter.
    for (const filter of [
      { ...lists, resourceSubscriptions: uris },
      { promptsListChanged: true },
    ]) {
      calls.push(await listen(lab, session, filter));
    }
    if (session.transport === 'stdio') {
      await session.withdraw(await listen(lab, session, { ...lists, resourceSubscriptions: uris }));
      await session.request(lab.plainMethod);
    }
    return calls;
  }
  if (session.transport === 'http') await session.visit('GET', { waitMs: STREAM_HEADERS_MS });
  for (const uri of uris) calls.push(await lab.requestOn(session, 'resources/subscribe', { uri }));
  return calls;
}

async function listen(lab: Lab, session: Session, notifications: JsonObject): Promise<Call> {
  const call = session.start('subscriptions/listen', { notifications });
  const isMet = (): unknown =>
    call.reply ??
    (session.isOver(call) ||
      session.heard.some(({ order, method }) => method && order > call.order));
  if (!(await session.until(isMet, lab.setting.patience.ms))) lab.setting.patience.ranOut();
  call.isOpen = false;
  call.isWaived = true;
  return call;
}

export async function subscribe(lab: Lab): Promise<Call[]> {
  return watchForChanges(lab, await lab.session());
}
