import { defineTool, READS } from '@tenon-mcp/protocol';
import * as z from 'zod';
import { evaluate } from '../calculator/evaluate.ts';
import { FUNCTIONS, squareRoot } from '../calculator/operations.ts';
import { format, fromNumber } from '../calculator/value.ts';

const twoNumbers = z.object({ a: z.number(), b: z.number() });

/** The sum of two doubles has too few digits ever to be rounded, so no error need be tracked. */
function exactSum(a: number, b: number): string {
  return fromNumber(a).number.plus(fromNumber(b).number).toString();
}

export const add = defineTool({
  name: 'add',
  title: 'Add',
  description: 'Add two numbers.',
  input: twoNumbers,
  annotations: READS,
  run: ({ a, b }) => exactSum(a, b),
});

export const subtract = defineTool({
  name: 'subtract',
  title: 'Subtract',
  description: 'Subtract b from a.',
  input: twoNumbers,
  annotations: READS,
  run: ({ a, b }) => exactSum(a, -b),
});

export const sqrt = defineTool({
  name: 'sqrt',
  title: 'Square root',
  description: 'Take the square root of a number.',
  input: z.object({ num: z.number() }),
  annotations: READS,
  run: ({ num }) => format(squareRoot(fromNumber(num))),
});

export const calculate = defineTool({
  name: 'calculate',
  title: 'Calculate',
  description:
    'Work out an expression in exact decimals. It takes + - * / % ** ^ ! ( ), pi, e, tau, phi and ' +
    `${[...FUNCTIONS.keys()].join(', ')}. Angles are in radians; log is natural, or log(x, base).`,
  input: z.object({ expression: z.string() }),
  annotations: READS,
  run: ({ expression }) => format(evaluate(expression)),
});
