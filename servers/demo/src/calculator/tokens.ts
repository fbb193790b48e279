import { MathError } from './value.ts';

const MAX_CHARS = 10_000;
const TOKEN = /(?<number>(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)|(?<name>[a-z]\w*|π)|\*\*|\S/giu;
const SPELLINGS = new Map(Object.entries({ '**': '^', '×': '*', '÷': '/', '−': '-', π: 'pi' }));

export interface Token {
  kind: 'number' | 'name' | 'symbol' | 'end';
  text: string;
  /** From 1. */
  position: number;
  /** The position just past it. */
  end: number;
}

/** The last token is always the end. */
export function tokenize(expression: string): Token[] {
  if (expression.length > MAX_CHARS) {
    throw new MathError(`The expression is over the limit of ${MAX_CHARS} characters.`);
  }
  const tokens = [...expression.matchAll(TOKEN)].map(({ 0: text, groups, index }): Token => {
    const kind = groups?.number ? 'number' : groups?.name ? 'name' : 'symbol';
    const place = { position: index + 1, end: index + 1 + text.length };
    return { kind, text: SPELLINGS.get(text) ?? text.toLowerCase(), ...place };
  });
  const end = expression.length + 1;
  return [...tokens, { kind: 'end', text: '', position: end, end }];
}
