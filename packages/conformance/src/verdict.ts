import type { Revision } from '@tenon-mcp/protocol/schema';
import type { Check, Fault, Finding } from './checks/check.ts';
import { type Lab, Untested } from './lab/lab.ts';
import type { Result } from './report/report.ts';
import { inRevision } from './revisions.ts';
import { Call, describeExchange } from './wire/transcript.ts';

const MAX_DETAILS = 3;
const TRANSPORT_NAMES = { stdio: 'stdio', http: 'Streamable HTTP' };

export function specLink({ spec }: Check, revision: Revision): string {
  return `https://modelcontextprotocol.io/specification/${revision}/${inRevision(spec, revision)}`;
}

export function sourceLink(source: string): string {
  return `https://github.com/${source.replace('#', '/issues/')}`;
}

function excuseOf({ evidence }: Fault): string | undefined {
  return evidence.map((one) => (one instanceof Call ? one.excuse : undefined)).find(Boolean);
}

/** Runs one check in a lab's revision. */
export async function reachVerdict(check: Check, lab: Lab): Promise<Result> {
  const { id, title } = check;
  const { revision } = lab;
  const level = inRevision(check.level, revision);
  const known = { id, title, level, revision, spec: specLink(check, revision) };
  let finding: Finding;
  try {
    const { transport } = lab.setting;
    if (
      check.transport &&
      check.transport !== transport &&
      !(check.suitsHttpSse && transport === 'http+sse')
    ) {
      throw new Untested(`It applies only to ${TRANSPORT_NAMES[check.transport]}.`);
    }
    if (lab.isLockedOut && !id.startsWith('oauth.')) {
      throw new Untested('It needs a token: give --header "Authorization: Bearer …".');
    }
    const hadTime = !lab.setting.patience.signal.aborted;
    finding = await ('probe' in check ? check.probe(lab) : check.judge(lab));
    if (hadTime && lab.setting.patience.signal.aborted)
      throw new Untested('The run was out of time.');
  } catch (error) {
    const { message } = error as Error;
    if (error instanceof Untested) return { ...known, verdict: 'not-tested', detail: message };
    // Such as a value nested too deeply to walk.
    lab.mishap ??= `The harness could not finish ${id}: ${message}.`;
    return { ...known, verdict: 'not-tested', detail: lab.mishap };
  }
  if (finding && 'note' in finding) return { ...known, verdict: 'pass', detail: finding.note };
  const found = [finding ?? []].flat();
  const faults = found.filter((one) => !excuseOf(one));
  if (!found[0]) return { ...known, verdict: 'pass' };
  if (!faults[0]) return { ...known, verdict: 'not-tested', detail: excuseOf(found[0]) };
  const details = [...new Set(faults.map(({ detail }) => detail))];
  const more = details.length > MAX_DETAILS ? [`And ${details.length - MAX_DETAILS} more.`] : [];
  return {
    ...known,
    verdict: level === 'MUST' ? 'fail' : 'warn',
    detail: [...details.slice(0, MAX_DETAILS), ...more].join(' '),
    hint: check.hint,
    exchange: describeExchange(faults[0].evidence),
    sources: check.sources?.map(sourceLink),
  };
}
