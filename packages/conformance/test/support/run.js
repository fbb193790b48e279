import { join } from 'node:path';
import { runConformance } from '../../src/index.ts';
import { serveOverHttp } from './http-server.js';

export const SERVER = join(import.meta.dirname, 'stdio-server.js');

export function runOverStdio(quirkName, options) {
  return runConformance({ command: process.execPath, args: [SERVER, quirkName] }, options);
}

export async function runOverHttp(quirk, options) {
  const server = await serveOverHttp(quirk);
  try {
    return await runConformance({ url: server.url, headers: quirk.headers }, options);
  } finally {
    await server.close();
  }
}

export const withVerdict = ({ results }, ...verdicts) =>
  results.filter(({ verdict }) => verdicts.includes(verdict));
