import { FileError } from '../sandbox/errors.ts';
import {
  findReindented,
  lineNumbersAt,
  nearestLines,
  occurrences,
  type Replacement,
} from './match.ts';

const MAX_RESULT_CHARS = 64 * 1024 * 1024;

export interface Edit {
  oldText: string;
  newText: string;
  replaceAll?: boolean;
}

/** Applies edits in order, each to the result of the last. Throws if any cannot be placed. */
export function applyEdits(original: string, edits: Edit[]): string {
  return edits.reduce((text, edit, index) => {
    const refuse = (reason: string): FileError =>
      new FileError(`Edit ${index + 1} of ${edits.length}: ${reason}\nThe file was not changed.`);
    const plain = toLf(text);
    return splice(
      text,
      place(plain, edit, refuse).map((one) => tighten(plain, one)),
    );
  }, original);
}

export function toLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

function place(plain: string, edit: Edit, refuse: (reason: string) => FileError): Replacement[] {
  const [oldText, newText] = [toLf(edit.oldText), toLf(edit.newText)];
  if (oldText === '')
    throw refuse('oldText is empty. To add to a file, use write_file with append.');
  if (!oldText.isWellFormed()) throw refuse('oldText holds half of a surrogate pair.');
  const exact = occurrences(plain, oldText, edit.replaceAll).map((start) => {
    return { start, end: start + oldText.length, text: newText };
  });
  const found = exact.length > 0 ? exact : findReindented(plain, oldText, newText);
  if (found.length === 0) throw refuse(`oldText was not found. ${nearestLines(plain, oldText)}`);
  if (found.length > 1 && !edit.replaceAll) {
    const lines = lineNumbersAt(
      plain,
      found.slice(0, 20).map(({ start }) => start),
    );
    throw refuse(
      `oldText occurs more than once, at lines ${lines.join(', ')}${found.length > 20 ? ' and more' : ''}. ` +
        'Give more of the text around it, or set replaceAll.',
    );
  }
  if (plain.length + found.length * (newText.length - oldText.length) > MAX_RESULT_CHARS) {
    throw refuse(`the result would be over the limit of ${MAX_RESULT_CHARS} characters.`);
  }
  // Reindented matches can overlap, and only one of those can be replaced.
  let reached = 0;
  return found.filter(({ start, end }) => {
    if (start < reached) return false;
    reached = end;
    return true;
  });
}

/** Drops what old and new have in common at either end, so that context keeps its own bytes. */
function tighten(plain: string, { start, end, text }: Replacement): Replacement {
  const most = Math.min(end - start, text.length);
  let head = 0;
  while (head < most && plain[start + head] === text[head]) head++;
  let tail = 0;
  while (tail < most - head && plain[end - 1 - tail] === text[text.length - 1 - tail]) tail++;
  return { start: start + head, end: end - tail, text: text.slice(head, text.length - tail) };
}

/** Carries replacements over to the real text. New lines end as the line that they are put in. */
function splice(text: string, replacements: Replacement[]): string {
  let skipped = 0;
  let nextCrlf = text.indexOf('\r\n');
  const realIndex = (plainIndex: number): number => {
    while (nextCrlf >= 0 && nextCrlf - skipped < plainIndex) {
      skipped++;
      nextCrlf = text.indexOf('\r\n', nextCrlf + 2);
    }
    return plainIndex + skipped;
  };

  const lastBreak = text.lastIndexOf('\n');
  const parts: string[] = [];
  let copied = 0;
  let lineBreak = -1;
  for (const replacement of replacements) {
    const start = realIndex(replacement.start);
    if (lineBreak < start) lineBreak = start > lastBreak ? lastBreak : text.indexOf('\n', start);
    const usesCrlf = text[lineBreak - 1] === '\r';
    const added = usesCrlf ? replacement.text.replaceAll('\n', '\r\n') : replacement.text;
    parts.push(text.slice(copied, start), added);
    copied = realIndex(replacement.end);
  }
  return parts.join('') + text.slice(copied);
}
