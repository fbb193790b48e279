import { defineResource, defineResourceTemplate } from '@tenon-mcp/protocol';
import { CONSTANTS, digitsOf } from './calculator/constants.ts';

const DECIMALS = 100;
const A_DAY_MS = 86_400_000;

export const PI_URI = 'math://pi';

export const pi = defineResource({
  uri: PI_URI,
  name: 'pi',
  title: 'Digits of pi',
  description: `The first ${DECIMALS} decimals of pi.`,
  mimeType: 'text/plain',
  ttlMs: A_DAY_MS,
  run: () => digitsOf('pi', DECIMALS),
});

export const constant = defineResourceTemplate({
  uriTemplate: 'math://constants/{name}',
  name: 'constant',
  title: 'Mathematical constant',
  description: `The first ${DECIMALS} decimals of a constant.`,
  mimeType: 'text/plain',
  ttlMs: A_DAY_MS,
  complete: { name: (typed) => [...CONSTANTS.keys()].filter((name) => name.startsWith(typed)) },
  run: ({ name }) => digitsOf(name, DECIMALS),
});
