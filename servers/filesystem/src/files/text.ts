// A model sees neither a byte order mark nor how lines end, so text that it writes takes the file's.

import { constants } from 'node:fs';
import type { RealPath, Sandbox } from '../sandbox/sandbox.ts';
import { type Encoding, encodingOf, SAMPLE_BYTES, utf8 } from './encoding.ts';
import { isMostlyCrlf } from './line-ends.ts';
import { type OpenFile, openFile, statOf } from './open.ts';
import { checkpoint } from './queue.ts';
import { type Caveat, extend, replaceContent } from './write.ts';

export const MAX_EDIT_BYTES: number = 32 * 1024 * 1024;

const LINE_ENDS = { '\n': 'LF', '\r\n': 'CRLF', '\r': 'CR' };
const PLAIN: Format = { encoding: utf8, lineEnd: '\n', end: '' };

interface Format {
  encoding: Encoding;
  lineEnd: keyof typeof LINE_ENDS;
  /** The last of the file's text. */
  end: string;
}

export async function writeText(
  sandbox: Sandbox,
  real: RealPath,
  text: string,
  signal: AbortSignal,
): Promise<Caveat[]> {
  const { encoding, lineEnd } =
    text !== '' && statOf(sandbox, real) ? formatAt(sandbox, real) : PLAIN;
  const isMarked = encoding.mark.length > 0;
  const lines = endingIn(lineEnd, text);
  const body = encoding.encode(isMarked ? lines.replace(/^\ufeff/, '') : lines);
  const caveat = await replaceContent(sandbox, real, Buffer.concat([encoding.mark, body]), signal);
  const kept = [
    isMarked && `as ${encoding.name.toUpperCase()} with a byte order mark`,
    lines !== text && `with ${LINE_ENDS[lineEnd]} line ends`,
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
  const { encoding, lineEnd, end } = formatOf(file);
  if (!isAscii || start.includes(0)) encoding.decode(start, real, true);
  const lines = endingIn(lineEnd, text);
  extend(file.fd, encoding.encode(lines));
  const continuesLine = /[^\r\n]/.test(end.slice(-1)) && /^[^\r\n]/.test(text);
  return [
    lines !== text && lineEnd === '\r' && 'Its lines end in CR, as those of the file do.',
    continuesLine && 'The file did not end in a line break, so the text continues its last line.',
  ];
}

function formatAt(sandbox: Sandbox, real: RealPath): Format {
  using file = openFile(sandbox, real);
  return formatOf(file);
}

function formatOf(file: OpenFile): Format {
  const encoding = encodingOf(file.readAt(0, SAMPLE_BYTES), file.readEnd);
  const end = encoding.decodeLoosely(file.readEnd());
  if (end.includes('\0')) return { encoding, lineEnd: '\n', end };
  return { encoding, lineEnd: isMostlyCrlf(end) ? '\r\n' : encoding.lineBreak, end };
}

/** Text that has a CR of its own was written with its line ends in mind, and is left as it is. */
function endingIn(lineEnd: Format['lineEnd'], text: string): string {
  return lineEnd === '\n' || text.includes('\r') ? text : text.replaceAll('\n', lineEnd);
}
