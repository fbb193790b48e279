import { isRevision, type Revision } from '@tenon-mcp/protocol/schema';
import { isObject } from './json.ts';
import { readChallenge } from './lab/authorization.ts';
import { Lab, type Setting } from './lab/lab.ts';
import { type Probe, probe, servesHttpSse, shakeHands } from './lab/probe.ts';
import type { Session, Venue } from './lab/session.ts';
import { isDenial } from './wire/http.ts';
import type { Target, UrlTarget } from './wire/link.ts';
import type { Patience } from './wire/patience.ts';
import { StdioLink } from './wire/stdio.ts';

/** There is nothing to judge: the server never answered, or not in a revision that was asked for. */
export class NoAnswerError extends Error {
  readonly stderr: string;

  constructor(message: string, stderr = '') {
    super(message);
    this.stderr = stderr;
  }
}

/** Whether the server tried to reply. A usage text or a stack trace before it exits is no attempt. */
function hasReplied({ heard, calls, hasOverflowed, isFlooded, link }: Session): boolean {
  if (hasOverflowed || isFlooded || calls.some(({ status }) => status)) return true;
  const leftByItself = calls.some(({ silence }) => silence && silence === link.ended);
  return heard.some(
    ({ value, text }) => !leftByItself || isObject(value) || text.includes('jsonrpc'),
  );
}

/** Finds the transport, and makes sure that something is there. */
export async function reach(target: Target, patience: Patience): Promise<Venue & { probe: Probe }> {
  let venue: Venue = { target, patience, transport: 'url' in target ? 'http' : 'stdio' };
  let found = await probe(venue);
  const { status = 0, http } = found.handshake;
  if (status >= 300 && status < 400) {
    throw new NoAnswerError(`The URL redirects to ${http?.replyHeaders.location}. Give that one.`);
  }
  if ([400, 404, 405].includes(status) && !found.isModern && (await servesHttpSse(venue))) {
    venue = { ...venue, transport: 'http+sse' };
    found = await probe(venue);
  }
  if (hasReplied(found.session)) return { ...venue, probe: found };

  // Some servers exit or hang on the probe, and take a handshake that comes first.
  const waitMs =
    found.handshake.silence === found.session.link.ended ? patience.startMs : patience.fullMs / 2;
  const { session, call } = await shakeHands(venue, waitMs);
  if (hasReplied(session)) return { ...venue, probe: found };
  const printed = session.heard.map(({ text }) => `${text}\n`).join('');
  const stderr = session.link instanceof StdioLink ? printed + session.link.stderr : '';
  throw new NoAnswerError(
    `The server never answered: ${found.handshake.silence ?? call.excuse}.`,
    stderr,
  );
}

/** A lab for each revision that the server speaks; or, if it speaks none, one that shows why. */
export async function* openLabs(setting: Setting, revisions: Revision[]): AsyncGenerator<Lab> {
  const { probe, handshakes, patience } = setting;
  const refusals: Lab[] = [];
  let hasOpened = false;
  for (const revision of revisions) {
    const lab = new Lab(setting, revision);
    if (lab.isModern && !probe.isModern && !isDenial(probe.discover.status)) continue;
    if (patience.signal.aborted) break;
    // A server that has met two handshakes with silence will not wake for a third.
    const isDeaf = !probe.handshake.reply && refusals.some(({ opening }) => !opening?.reply);
    if (isDeaf) break;
    const call = await lab.open(
      {},
      probe.handshake.reply || lab.isModern ? undefined : patience.fullMs,
    );
    if (!lab.isModern) handshakes.set(revision, call);
    if (lab.isModern ? probe.isModern : call.result?.protocolVersion === revision) {
      hasOpened = true;
      yield lab;
    } else {
      refusals.push(lab);
      await lab.close();
    }
  }
  if (hasOpened) return;
  const offered = [probe.handshake, ...handshakes.values()].map(
    ({ result }) => result?.protocolVersion,
  );
  const speaksAnother =
    probe.isModern || offered.some((one) => isRevision(one) && !revisions.includes(one));
  const [lab] = refusals;
  if (patience.signal.aborted)
    throw new NoAnswerError('The run was out of time before the server answered.');
  if (speaksAnother || !lab)
    throw new NoAnswerError(`The server does not speak ${revisions.join(' or ')}.`);
  await refuseIfLockedOut(lab);
  lab.closure = `The server agreed to no revision: "initialize" got ${lab.opening?.outcome}.`;
  yield lab;
}

/** With no token, an OAuth challenge can still be judged. Any other locked door cannot. */
async function refuseIfLockedOut(lab: Lab): Promise<void> {
  const status = lab.opening?.status;
  if (!isDenial(status)) return;
  const { headers = {} } = lab.setting.target as UrlTarget;
  const hasToken = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
  if (!hasToken && (await lab.once(readChallenge).catch(() => undefined))) {
    lab.isLockedOut = true;
    return;
  }
  const advice = hasToken
    ? 'It refused the token'
    : 'Give its token with --header "Authorization: Bearer …"';
  throw new NoAnswerError(`The server answered only with HTTP ${status}. ${advice}.`);
}
