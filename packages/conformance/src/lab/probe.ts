import { LATEST_LEGACY, LATEST_MODERN } from '@tenon-mcp/protocol/schema';
import { at, itemsOf } from '../json.ts';
import { HttpSseLink } from '../wire/http-sse.ts';
import type { Call } from '../wire/transcript.ts';
import { Session, type Venue } from './session.ts';

/** A handshake server may meet the probe with silence. */
const PROBE_MS = 2000;
const LATE_REPLY_MS = 200;

/** What a client of both eras meets first: `server/discover`, then `initialize` on the same process. */
export interface Probe {
  session: Session;
  discover: Call;
  handshake: Call;
  isModern: boolean;
  /** Whether it is modern, and takes a handshake too. */
  isDualEra: boolean;
}

export async function probe(venue: Venue): Promise<Probe> {
  const session = new Session(venue, LATEST_MODERN);
  const startMs = venue.patience.startMs;
  const discover = session.start('server/discover');
  const isMet = (): unknown => discover.reply ?? session.isOver(discover);
  await session.until(isMet, venue.transport === 'stdio' ? Math.min(PROBE_MS, startMs) : startMs);
  // A modern server that lacks `server/discover` still marks its results.
  const list = discover.error ? session.start('tools/list') : undefined;
  if (list) await session.until(() => list.reply ?? session.isOver(list), PROBE_MS);
  const handshake = session.initialize(LATEST_LEGACY);
  await session.settle(handshake, isMet() || session.heard.length > 0 ? undefined : startMs);
  await session.until(isMet, LATE_REPLY_MS);
  await session.close();
  const isModern =
    Array.isArray(discover.result?.supportedVersions) ||
    (!handshake.result && discover.result?.capabilities !== undefined) ||
    itemsOf(at(discover.error, 'data', 'supported')).includes(LATEST_MODERN) ||
    [discover, list].some((call) => call?.result?.resultType !== undefined);
  const isDualEra = isModern && Boolean(handshake.result ?? (await shakeHands(venue)).call.result);
  return { session, discover, handshake, isModern, isDualEra };
}

/** A handshake with no probe before it. */
export async function shakeHands(
  venue: Venue,
  waitMs = venue.patience.startMs,
): Promise<{ session: Session; call: Call }> {
  const session = new Session(venue, LATEST_LEGACY);
  const call = await session.settle(session.initialize(LATEST_LEGACY), waitMs);
  await session.close();
  return { session, call };
}

/** Whether a URL that takes no POST is the event stream of the 2024-11-05 transport. */
export async function servesHttpSse(venue: Venue): Promise<boolean> {
  const session = new Session({ ...venue, transport: 'http+sse' }, LATEST_LEGACY);
  const { link } = session;
  const hasEndpoint = (): unknown => link instanceof HttpSseLink && link.endpoint;
  const serves = await session.until(hasEndpoint, Math.min(PROBE_MS, venue.patience.fullMs));
  await session.close();
  return serves;
}
