import { setImmediate as yieldToOthers } from 'node:timers/promises';

const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => `\\p{Script=${script}}`)
  .join('');
const REPORT_EVERY_CHARS = 50_000;

/** Words stand between spaces, except in scripts that have none, where a dictionary finds them. */
export async function countWords(
  text: string,
  onProgress: (done: number) => void,
): Promise<number> {
  // Runs are cut short because segmenting takes quadratic time on Node 20.
  const pieces = new RegExp(`([${UNSPACED}ー]{1,500})|[^\\s${UNSPACED}]{1,10000}`, 'gu');
  let segmenter: Intl.Segmenter | undefined;
  let count = 0;
  let reported = 0;
  let countedUpTo = -1;
  for (const { 0: piece, 1: unspaced, index } of text.matchAll(pieces)) {
    if (unspaced) {
      segmenter ??= new Intl.Segmenter('und', { granularity: 'word' });
      count += [...segmenter.segment(piece)].filter(({ isWordLike }) => isWordLike).length;
    } else if (index === countedUpTo || /[\p{L}\p{N}]/u.test(piece)) {
      if (index !== countedUpTo) count++;
      countedUpTo = index + piece.length;
    }
    if (index - reported < REPORT_EVERY_CHARS) continue;
    reported = index;
    onProgress(index);
    await yieldToOthers();
  }
  return count;
}
