import { REVISIONS, type Revision } from '@tenon-mcp/protocol/schema';
import type { Check } from './checks/check.ts';
import { CHECKS } from './checks/index.ts';

/** `pattern` is an id, a group such as `http`, or the start of an id and a star. */
export function checksMatching(pattern: string): Check[] {
  const start = pattern.endsWith('*') ? pattern.slice(0, -1) : `${pattern}.`;
  const matching = CHECKS.filter(({ id }) => id === pattern || id.startsWith(start));
  if (matching.length === 0) throw new TypeError(`No check or group is named "${pattern}".`);
  return matching;
}

export function selectChecks(only: string[] = [], skipped: string[] = []): Check[] {
  const wanted = new Set(only.length > 0 ? only.flatMap(checksMatching) : CHECKS);
  const unwanted = new Set(skipped.flatMap(checksMatching));
  return CHECKS.filter((check) => wanted.has(check) && !unwanted.has(check));
}

export function selectRevisions(only: readonly string[] = []): Revision[] {
  const unknown = only.find((one) => !REVISIONS.some((revision) => revision === one));
  if (unknown !== undefined)
    throw new TypeError(`"${unknown}" is none of ${REVISIONS.join(', ')}.`);
  return REVISIONS.filter((revision) => only.length === 0 || only.includes(revision));
}
