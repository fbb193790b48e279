import { at, show } from '../json.ts';
import { type Lab, Untested } from '../lab/lab.ts';
import { provoke } from '../lab/provoke.ts';
import { callOptions, callParams, heardIn, runSamples } from '../lab/sample-calls.ts';
import type { Call, Heard } from '../wire/transcript.ts';
import { type Check, each, type Finding, fault, NO_SUCH, Page } from './check.ts';

const PROGRESS = 'notifications/progress';
const CANCELLED = 'notifications/cancelled';
const NO_PROGRESS = 'The server reported no progress. Give a sample call that does.';
/** A call must last this long for a cancellation to be sure to find it running. */
const CANCELLABLE_MS = 150;

interface Report {
  heard: Heard;
  /** The request that gave its token. */
  call: Call | undefined;
  previous: Heard | undefined;
}

function reportsOf(lab: Lab): Report[] {
  return lab.sessions.flatMap((session) => {
    const byToken = new Map(
      session.calls.map((call) => [at(call.message, 'params', '_meta', 'progressToken'), call]),
    );
    byToken.delete(undefined);
    const latest = new Map<unknown, Heard>();
    return session.heard
      .filter(({ method }) => method === PROGRESS)
      .map((heard) => {
        const token = at(heard.params, 'progressToken');
        const previous = latest.get(token);
        latest.set(token, heard);
        return { heard, call: byToken.get(token), previous };
      });
  });
}

function isQuestionToPerson({ method }: Heard): boolean {
  return method === 'elicitation/create' || method === 'sampling/createMessage';
}

export const progressChecks: Check[] = [
  {
    id: 'progress.token',
    title: 'Progress names a token that a request gave.',
    level: 'MUST',
    spec: Page.progress,
    hint: 'Copy "_meta.progressToken" as it came, and report nothing for a request without one.',
    judge: (lab) =>
      each(reportsOf(lab), NO_PROGRESS, ({ heard, call }) => {
        return (
          !call &&
          fault(`No request gave the token ${show(at(heard.params, 'progressToken'))}.`, heard)
        );
      }),
  },
  {
    id: 'progress.increases',
    title: 'Progress increases with each notification.',
    level: 'MUST',
    spec: Page.progress,
    hint: 'Skip a report whose value is not above the last.',
    judge: (lab) =>
      each(
        reportsOf(lab).filter(({ call, previous }) => call && previous),
        'No call reported progress twice.',
        ({ heard, previous }) => {
          const [before, now] = [previous, heard].map((one) => Number(at(one?.params, 'progress')));
          return (
            Number(now) <= Number(before) &&
            fault(`Progress went from ${before} to ${now}.`, previous, heard)
          );
        },
      ),
  },
  {
    id: 'progress.stops',
    title: 'Progress stops with the response.',
    level: 'MUST',
    spec: Page.progress,
    hint: 'Send the last report before the response, and stop any timer that reports.',
    judge(lab): Finding {
      // Between two streams there is no order.
      const ordered = reportsOf(lab).filter(
        ({ heard, call }) => call?.reply && heard.stream === call.reply.stream,
      );
      return each(ordered, NO_PROGRESS, ({ heard, call }) => {
        return (
          heard.order > Number(call?.reply?.order) &&
          fault('Progress came after the response.', call, heard)
        );
      });
    },
  },
  {
    id: 'cancellation.stops',
    title: 'After a cancellation, nothing more is sent for the request.',
    level: 'SHOULD',
    spec: Page.cancellation,
    hint: 'Abort the handler, and send neither a result nor an error.',
    async probe(lab): Promise<Finding> {
      const [slow] = (await lab.once(runSamples))
        .filter(
          (run) =>
            run.rounds.length === 1 && run.last.result && !run.meanwhile.some(isQuestionToPerson),
        )
        .filter((run) => run.ms >= CANCELLABLE_MS || heardIn(run, PROGRESS).length > 1)
        .sort((a, b) => b.ms - a.ms);
      if (!slow) throw new Untested('No sample call lasts long enough to be cancelled.');
      if (lab.isModern && lab.setting.transport === 'http') {
        throw new Untested('Here a client cancels by leaving, and cannot see what follows.');
      }
      const session = await lab.session('able');
      const progressToken = 'cancelled';
      const call = session.start(
        'tools/call',
        callParams(slow),
        callOptions(lab, slow, { meta: { progressToken } }),
      );
      const reports = (): Heard[] =>
        session.heard.filter(({ params }) => at(params, 'progressToken') === progressToken);
      await session.until(() => reports().length, slow.ms / 4);
      await session.withdraw(call);
      // Whatever comes before this reply may have been on its way already.
      const sentinel = await session.request(lab.plainMethod);
      if (!sentinel.result)
        return fault(
          `After a cancellation, the next request got ${sentinel.outcome}.`,
          call,
          sentinel,
        );
      const isAfter = (heard: Heard | undefined): boolean =>
        Number(heard?.order) > Number(sentinel.reply?.order);
      if (call.result && !isAfter(call.reply))
        throw new Untested('The call ended before the cancellation took hold.');
      await session.until(() => call.reply, slow.ms * 1.5 + CANCELLABLE_MS);
      call.isOpen = false;
      if (call.reply) return fault(`A cancelled call got ${call.outcome}.`, call);
      // One report may have been past the point of return.
      const late = reports().filter(isAfter).slice(1);
      return late.map((heard) => fault('A cancelled call went on reporting progress.', heard));
    },
  },
  {
    id: 'cancellation.unknown-ignored',
    title: 'A cancellation of an unknown request is ignored.',
    level: 'SHOULD',
    spec: Page.cancellation,
    hint: 'It may cross with the response, so do nothing if the request is not running.',
    async probe(lab): Promise<Finding> {
      if (lab.isModern && lab.setting.transport === 'http')
        throw new Untested('Here a client cancels by leaving.');
      const cancellation = { jsonrpc: '2.0', method: CANCELLED, params: { requestId: NO_SUCH } };
      const { call, sentinel } = await provoke(lab, () => cancellation, { isSilenceRight: true });
      if (call.reply) return fault(`It got ${call.outcome}.`, call);
      return sentinel.result
        ? undefined
        : fault(`The next request got ${sentinel.outcome}.`, call, sentinel);
    },
  },
  {
    id: 'cancellation.by-server',
    title: 'The server cancels only its own requests, or from 2026-07-28 a subscription.',
    level: 'MUST',
    spec: Page.cancellation,
    hint: "To give up on a client's request, reply to it with an error.",
    judge(lab): Finding {
      const sent = lab.sessions.flatMap(({ heard, calls }) => {
        const cancellable = lab.isModern
          ? calls
              .filter(({ method }) => method === 'subscriptions/listen')
              .map(({ message }) => message.id)
          : heard.filter(({ isRequest }) => isRequest).map(({ id }) => id);
        return heard
          .filter(({ method }) => method === CANCELLED)
          .map((one) => ({ heard: one, cancellable }));
      });
      return each(sent, 'The server cancelled nothing.', ({ heard, cancellable }) => {
        const id = at(heard.params, 'requestId');
        return (
          !cancellable.includes(id) &&
          fault(`It cancelled ${show(id)}, which is not its to cancel.`, heard)
        );
      });
    },
  },
];
