import { createTwoFilesPatch } from 'diff';
import { clip, MAX_REPLY_CHARS, withNotes } from '../reply.ts';
import { toLf } from './edit.ts';

/** Finding a diff takes time that grows with the square of this. */
const MAX_CHANGED_LINES = 2000;

export function fencedDiff(path: string, before: string, after: string): string {
  const options = { maxEditLength: MAX_CHANGED_LINES, timeout: 2000 };
  const patch = createTwoFilesPatch(
    path,
    path,
    toLf(before),
    toLf(after),
    'original',
    'modified',
    options,
  );
  if (patch === undefined) return 'The diff is too large to show. Read the file to see the result.';
  const isCut = patch.length > MAX_REPLY_CHARS;
  const shown = isCut ? `${clip(patch, MAX_REPLY_CHARS)}\n` : patch;
  // Only a line that starts with backticks can close a fence.
  const runs = shown.match(/^ ?`{3,}/gm) ?? [];
  const fence = '`'.repeat(runs.reduce((most, run) => Math.max(most, run.trim().length + 1), 3));
  const fenced = `${fence}diff\n${shown}${fence}`;
  return withNotes(fenced, isCut && 'The diff was cut. Read the file to see the rest.');
}
