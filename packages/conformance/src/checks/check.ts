import type { Revision } from '@tenon-mcp/protocol/schema';
import { type Lab, Untested } from '../lab/lab.ts';
import { type ByRevision, byEra, from } from '../revisions.ts';
import type { Call, Evidence } from '../wire/transcript.ts';

/** `ADVICE` is for what the specification describes with neither word, and for what hosts need. */
export type Level = 'MUST' | 'SHOULD' | 'ADVICE';

export interface Fault {
  detail: string;
  evidence: Evidence[];
}

/** No fault is a pass, with which a check may give a figure. */
export type Finding = Fault | Fault[] | { note: string } | undefined;

type Test = (lab: Lab) => Finding | Promise<Finding>;

export type Check = {
  /** Stable: baselines and filters name it. */
  id: string;
  title: string;
  level: ByRevision<Level>;
  /** The default is all. */
  revisions?: readonly Revision[];
  transport?: 'stdio' | 'http';
  suitsHttpSse?: boolean;
  /** A page of the specification, and its section. */
  spec: ByRevision<string>;
  /** Reports of hosts that this broke, as `owner/repository#number`. */
  sources?: string[];
  hint: string;
} & (
  | { /** Talks to the server. */ probe: Test }
  | { /** Reads the record, once every probe has run. */ judge: Test }
);

export function fault(detail: string, ...evidence: (Evidence | undefined)[]): Fault {
  return { detail, evidence: evidence.filter((one) => one !== undefined) };
}

/** Judges each item. With none to judge, the check is not tested: it never passes for want of them. */
export function each<Item>(
  items: Item[],
  reasonIfNone: string,
  judge: (item: Item) => Fault | Fault[] | undefined | false,
): Fault[] {
  if (items.length === 0) throw new Untested(reasonIfNone);
  return items.flatMap((item) => judge(item) || []);
}

export function expectCode(call: Call, code: number, subject: string): Fault | undefined {
  if (call.code === code) return undefined;
  return fault(`${subject} got ${call.outcome}, not error ${code}.`, call);
}

/** For a check that passes on a refusal: silence is none. */
export function replied(call: Call): Call {
  if (call.reply || call.status) return call;
  throw new Untested(`${call.method} got ${call.outcome}.`);
}

export function expectResult(call: Call, subject = call.method): Fault | undefined {
  return call.result ? undefined : fault(`${subject} got ${call.outcome}.`, call);
}

/** The pages that moved between revisions. */
export const Page = {
  messages: (anchor: string): ByRevision<string> =>
    from(
      '2025-03-26',
      `basic#${anchor}`,
      `basic/messages${anchor === 'messages' ? '' : `#${anchor}`}`,
    ),
  stdio: byEra('basic/transports/stdio', 'basic/transports#stdio'),
  progress: byEra('basic/patterns/progress', 'basic/utilities/progress'),
  cancellation: byEra('basic/patterns/cancellation', 'basic/utilities/cancellation'),
  http: (modern: string, legacy: string): ByRevision<string> =>
    byEra(`basic/transports/streamable-http#${modern}`, `basic/transports#${legacy}`),
};

export const Code = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  resourceNotFound: -32002,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

export { NO_SUCH } from '../lab/survey.ts';
