import { at, entriesOf, itemsOf, show } from '../json.ts';
import type { Lab } from '../lab/lab.ts';
import { deliveredTo, subscriptionIdOf } from '../lab/subscriptions.ts';
import { MODERN } from '../revisions.ts';
import type { Call, Heard } from '../wire/transcript.ts';
import { type Check, each, type Finding, fault } from './check.ts';

const PAGE = 'basic/patterns/subscriptions';
const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged';
const UPDATED = 'notifications/resources/updated';
const NO_CHANGE = 'The server reported no change. Give a sample call that makes one.';
const NONE = 'The server offers no subscriptions.';

const FILTER_OF_CHANGE: Record<string, string> = {
  'notifications/tools/list_changed': 'toolsListChanged',
  'notifications/prompts/list_changed': 'promptsListChanged',
  'notifications/resources/list_changed': 'resourcesListChanged',
  [UPDATED]: 'resourceSubscriptions',
};

function reportsChanges(lab: Lab): boolean {
  const lists = ['tools', 'prompts', 'resources'];
  return (
    lab.declares('resources', 'subscribe') ||
    lists.some((name) => lab.declares(name, 'listChanged'))
  );
}

function subscriptionsOf(lab: Lab): { listen: Call; delivered: Heard[] }[] {
  return lab.sessions
    .flatMap((session) =>
      session.calls
        .filter(({ method }) => method === 'subscriptions/listen')
        .map((listen) => ({ listen, delivered: deliveredTo(listen, session) })),
    )
    .filter(
      ({ listen, delivered }) => delivered.length > 0 || (reportsChanges(lab) && !listen.result),
    );
}

/** The subscriptions, if any was seen to bring something. */
function afterChanges(lab: Lab): ReturnType<typeof subscriptionsOf> {
  const all = subscriptionsOf(lab);
  return all.some(({ delivered }) => delivered.some(isChange)) ? all : [];
}

function isChange({ method }: Heard): boolean {
  return method !== ACKNOWLEDGED && method !== 'notifications/cancelled';
}

function isUnrequested({ method, params }: Heard, filter: unknown): boolean {
  if (method === 'notifications/cancelled') return false;
  if (method !== ACKNOWLEDGED) {
    const wanted = at(filter, String(FILTER_OF_CHANGE[String(method)]));
    return method === UPDATED ? itemsOf(wanted).length === 0 : wanted !== true;
  }
  return entriesOf(at(params, 'notifications')).some(([name, granted]) => {
    const asked = at(filter, name);
    return Array.isArray(granted)
      ? granted.some((uri) => !itemsOf(asked).includes(uri))
      : granted && !asked;
  });
}

const checks: Check[] = [
  {
    id: 'subscriptions.acknowledged',
    title: 'A subscription is acknowledged before anything else is sent on it.',
    level: 'MUST',
    spec: `${PAGE}#acknowledgment`,
    hint: `Send "${ACKNOWLEDGED}" at once, with the id of the request as the subscription's.`,
    judge: (lab) =>
      each(subscriptionsOf(lab), NONE, ({ listen, delivered: [first] }) => {
        const got = first?.method ?? (listen.reply ? listen.outcome : 'nothing');
        return got !== ACKNOWLEDGED && fault(`First came ${got}.`, listen, first);
      }),
  },
  {
    id: 'subscriptions.tagged',
    title: 'Each change and acknowledgement names its subscription.',
    level: 'MUST',
    spec: `${PAGE}#receiving-notifications`,
    hint: 'Report changes only to subscribers, with the id of their request in "_meta".',
    judge(lab): Finding {
      const tagged = new Set(
        subscriptionsOf(lab).flatMap(({ listen, delivered }) =>
          delivered.filter((heard) => subscriptionIdOf(heard) === listen.message.id),
        ),
      );
      const changes = lab.heard.filter(
        ({ method }) => method === ACKNOWLEDGED || Object.hasOwn(FILTER_OF_CHANGE, String(method)),
      );
      return each(changes, NONE, (heard) => {
        return (
          !tagged.has(heard) &&
          fault(`${heard.method} has ${show(subscriptionIdOf(heard))} for its subscription.`, heard)
        );
      });
    },
  },
  {
    id: 'subscriptions.cancelled',
    title: 'Nothing comes on a subscription that was cancelled.',
    level: 'MUST',
    transport: 'stdio',
    spec: 'basic/transports/stdio#cancellation',
    hint: 'Forget the subscription when "notifications/cancelled" names its request.',
    judge(lab): Finding {
      const cancelled = lab.sessions.flatMap((session) =>
        session.calls.flatMap((call, index) => {
          const id =
            call.method === 'notifications/cancelled' && at(call.message, 'params', 'requestId');
          const listen = session.calls.find(
            ({ method, message }) => method === 'subscriptions/listen' && message.id === id,
          );
          // The next request's reply shows that the server has read the cancellation.
          const since = session.calls[index + 1]?.reply?.order ?? Infinity;
          const later = session.heard.filter(
            (heard) => heard.order > since && subscriptionIdOf(heard) && isChange(heard),
          );
          return listen && later.length > 0
            ? { call, late: later.find((heard) => subscriptionIdOf(heard) === id) }
            : [];
        }),
      );
      return each(
        cancelled,
        NO_CHANGE,
        ({ call, late }) => late && fault(`${late.method} came after it.`, call, late),
      );
    },
  },
  {
    id: 'subscriptions.filter',
    title: 'A subscription brings only what it asked for.',
    level: 'MUST',
    spec: `${PAGE}#opening-a-stream`,
    hint: 'Keep the filter of each subscription, and test each notification against it.',
    judge: (lab) =>
      each(afterChanges(lab), NO_CHANGE, ({ listen, delivered }) =>
        delivered
          .filter((heard) => isUnrequested(heard, at(listen.message, 'params', 'notifications')))
          .map((heard) => fault(`${heard.method} brings what was not asked for.`, listen, heard)),
      ),
  },
];

export const subscriptionChecks: Check[] = checks.map((check) => ({ ...check, revisions: MODERN }));
