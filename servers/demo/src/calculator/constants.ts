import type { Decimal } from 'decimal.js';
import { Narrow, operation, type Value } from './value.ts';

export const CONSTANTS: Map<string, () => Decimal> = new Map([
  ['pi', (): Decimal => Narrow.acos(-1)],
  ['e', (): Decimal => Narrow.exp(1)],
  ['tau', (): Decimal => Narrow.acos(-1).times(2)],
  ['phi', (): Decimal => Narrow.sqrt(5).plus(1).div(2)],
]);

export function constantNamed(name: string): Value | undefined {
  const compute = CONSTANTS.get(name);
  return compute && operation(Narrow, compute)();
}

/** Cut off, not rounded, so that every digit is the constant's own. */
export function digitsOf(name: string, decimals: number): string | undefined {
  return CONSTANTS.get(name)?.().toFixed(decimals, Narrow.ROUND_DOWN);
}
