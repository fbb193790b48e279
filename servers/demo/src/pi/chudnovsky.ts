const DIGITS_PER_TERM = 14.18;
/** Rounding errors stay within the last few of these. */
const GUARD_DIGITS = 30;

type Sums = [p: bigint, q: bigint, t: bigint];

/** The decimals of pi, cut off and not rounded. `onProgress` is told what share of the work is done. */
export function decimalsOfPi(places: number, onProgress: (share: number) => void): string {
  const terms = Math.ceil((places + GUARD_DIGITS) / DIGITS_PER_TERM) + 1;
  const one = 10n ** BigInt(places + GUARD_DIGITS);
  const [, q, t] = series(0, terms, (done) => onProgress((0.5 * done) / terms));
  const root = squareRoot(10_005n * one * one);
  onProgress(0.7);
  const pi = (q * 426_880n * root) / t;
  onProgress(0.85);
  return pi.toString().slice(1, places + 1);
}

/** The terms of the Chudnovsky series from `from` up to `to`, by binary splitting. */
function series(from: number, to: number, onTerm: (done: number) => void): Sums {
  if (to - from > 1) {
    const middle = (from + to) >> 1;
    const [p1, q1, t1] = series(from, middle, onTerm);
    const [p2, q2, t2] = series(middle, to, onTerm);
    return [p1 * p2, q1 * q2, t1 * q2 + p1 * t2];
  }
  if (from % 4096 === 0) onTerm(from);
  const k = BigInt(from);
  const p = k === 0n ? 1n : -(6n * k - 5n) * (2n * k - 1n) * (6n * k - 1n);
  const q = k === 0n ? 1n : k ** 3n * (640_320n ** 3n / 24n);
  return [p, q, p * (13_591_409n + 545_140_134n * k)];
}

/** To within a unit or two: one step of Newton's method doubles the digits of the top half's root. */
function squareRoot(value: bigint, bits: number = value.toString(16).length * 4): bigint {
  if (bits <= 100) return BigInt(Math.floor(Math.sqrt(Number(value))));
  const shift = (bits >> 2) - 4;
  const guess = squareRoot(value >> BigInt(2 * shift), bits - 2 * shift) << BigInt(shift);
  return (guess + value / guess) >> 1n;
}
