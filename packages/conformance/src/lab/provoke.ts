import type { Call } from '../wire/transcript.ts';
import { type Lab, Untested } from './lab.ts';
import type { SendOptions, Session } from './session.ts';

/** A server that handles messages side by side may answer the sentinel first. */
const AFTER_SENTINEL_MS = 200;
const AFTER_SENTINEL_IF_SILENCE_IS_RIGHT_MS = 25;

export interface Provocation {
  call: Call;
  /** A plain request sent next. Its reply shows that the server has read the call, and lives. */
  sentinel: Call;
}

/** Sends something that may rightly or wrongly get no reply, without waiting out a time-out. */
export async function provoke(
  lab: Lab,
  write: (session: Session) => unknown,
  options: SendOptions & { isSilenceRight?: boolean; isAnswered?: () => boolean } = {},
): Promise<Provocation> {
  const session = await lab.session();
  // A reply with no id must have only one message that it can answer.
  if (session.calls.some(({ isOpen, isRequest, http }) => isOpen && !isRequest && !http))
    await session.request(lab.plainMethod);
  const call = session.send(session.frame(write(session), { isUnsound: true, ...options }));
  if (call.http) await session.until(() => call.http?.isOver, lab.setting.patience.ms);
  const sentinel = await session.request(lab.plainMethod, {}, { waitMs: lab.setting.patience.ms });
  const graceMs = options.isSilenceRight
    ? AFTER_SENTINEL_IF_SILENCE_IS_RIGHT_MS
    : AFTER_SENTINEL_MS;
  await session.until(
    () => call.reply ?? (session.isOver(call) || options.isAnswered?.()),
    graceMs,
  );
  call.isOpen = false;
  const excuse = call.excuse ?? sentinel.excuse;
  if (excuse) throw new Untested(excuse);
  if (!sentinel.result) {
    // The check that provoked it reports this, as the consequence that it is.
    sentinel.isWaived = true;
    await lab.close();
  }
  return { call, sentinel };
}
