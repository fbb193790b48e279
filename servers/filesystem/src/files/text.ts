// A model sees neither a byte order mark nor how lines end, so text that it writes takes the file's.

import { constants } from 'node:fs';
import type { RealPath, Sandbox } from '../sandbox/sandbox.ts';
import { encodingOf, SAMPLE_BYTES } from './encoding.ts';
import { usualLineEnd } from './line-ends.ts';
import { openFile, statOf } from './open.ts';
import { checkpoint } from './queue.ts';
import { type Caveat, extend, replaceContent } from './write.ts';

export const MAX_EDIT_BYTES: number = 32 * 1024 * 1024;

export async function writeText(
  sandbox: Sandbox,
  real: RealPath,
  text: string,
  signal: AbortSignal,
): Promise<Caveat[]> {
  const start = text !== '' && statOf(sandbox, real) ? sampleOf(sandbox, real) : Buffer.alloc(0);
  const encoding = encodingOf(start);
  const isMarked = encoding.mark.length > 0;
  const lines = endingLinesAs(encoding.decodeLoosely(start), text);
  const body = encoding.encode(isMarked ? lines.replace(/^\ufeff/, '') : lines);
  const caveat = await replaceContent(sandbox, real, Buffer.concat([encoding.mark, body]), signal);
  const kept = [
    isMarked && `as ${encoding.name.toUpperCase()} with a byte order mark`,
    lines !== text && `with ${lines.includes('\n') ? 'CRLF' : 'CR'} line ends`,
  ].filter(Boolean);
  return [
    caveat,
    kept.length > 0 && `Kept ${kept.join(', ')}. To drop that, empty the file first.`,
  ];
}

/** Always in place: a running program may hold the file open, and go on logging to it. */
export async function appendText(
  sandbox: Sandbox,
  real: RealPath,
  text: string,
  signal: AbortSignal,
): Promise<Caveat[]> {
  if (!statOf(sandbox, real)) return writeText(sandbox, real, text, signal);
  await checkpoint(signal);
  using file = openFile(sandbox, real, constants.O_RDWR | constants.O_APPEND);
  // ASCII suits any file but a binary or UTF-16 one. Other text must match the file's encoding.
  const isAscii = !/\P{ASCII}/u.test(text);
  const start = file.readAt(0, isAscii ? SAMPLE_BYTES : MAX_EDIT_BYTES);
  const encoding = encodingOf(start);
  if (!isAscii || start.includes(0)) encoding.decode(start, real, true);
  const end = encoding.decodeLoosely(
    file.readAt(Math.max(file.stats.size - SAMPLE_BYTES, 0), SAMPLE_BYTES),
  );
  extend(file.fd, encoding.encode(endingLinesAs(end, text)));
  const continuesLine = /[^\r\n]/.test(end.slice(-1)) && /^[^\r\n]/.test(text);
  return [
    continuesLine && 'The file did not end in a line break, so the text continues its last line.',
  ];
}

function sampleOf(sandbox: Sandbox, real: RealPath): Buffer {
  using file = openFile(sandbox, real);
  return file.readAt(0, SAMPLE_BYTES);
}

/** Text that has a CR of its own was written with its line ends in mind, and is left as it is. */
function endingLinesAs(sample: string, text: string): string {
  const lineEnd = sample.includes('\0') ? '\n' : usualLineEnd(sample);
  return lineEnd === '\n' || text.includes('\r') ? text : text.replaceAll('\n', lineEnd);
}
