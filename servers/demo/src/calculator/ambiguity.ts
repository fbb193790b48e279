import type { Token } from './tokens.ts';
import { MathError } from './value.ts';

/** A token with its neighbours. */
export type Window = [before: Token, token: Token, after: Token];

function touches(left: Token, right: Token): boolean {
  return left.end === right.position;
}

/** Refuses a `%` that a person could read as "per cent". `next` is the token after the window. */
export function checkRemainder([before, sign, after]: Window, next: Token | undefined): void {
  const isAttached = touches(before, sign);
  const isRemainder =
    after.text === '-'
      ? !isAttached && next !== undefined && touches(after, next)
      : (after.kind === 'number' || after.kind === 'name' || after.text === '(') &&
        after.text !== 'of' &&
        (!isAttached || touches(sign, after));
  if (isRemainder) return;
  throw new MathError(
    `"%" at position ${sign.position} looks like a percentage, but gives the remainder. ` +
      'For 15% write (15/100); for a remainder write 7 % 3 or 7 % (-3).',
  );
}

/** Whether a comma stands between digits with no space, as one inside a number does. */
export function joinsDigits([before, comma, after]: Window): boolean {
  const isBetweenNumbers = before.kind === 'number' && after.kind === 'number';
  return isBetweenNumbers && touches(before, comma) && touches(comma, after);
}

/**
 * Refuses a list with a comma that may be inside a number: one before a group of three digits, or
 * one that joins digits where other commas have a space after them.
 */
export function checkCommas(commas: Window[]): void {
  const hasSpaces = commas.some(([, comma, after]) => !touches(comma, after));
  const suspect = commas
    .filter(joinsDigits)
    .find(
      ([before, , after]) =>
        hasSpaces || (/^[1-9]\d{0,2}$/.test(before.text) && /^\d{3}(?!\d)/.test(after.text)),
    );
  if (suspect) throw separatorError(suspect[1]);
}

export function separatorError({ position }: Token): MathError {
  return new MathError(
    `The "," at position ${position} may be a thousands separator or a decimal comma. ` +
      'Write numbers as 1500 or 1.5, and put a space after each comma between arguments.',
  );
}
