import { onTestFinished, vi } from 'vitest';
import { createServer, defineTool } from '../../src/index.ts';
import { joinInProcess } from '../../src/testing/index.ts';

export const MODERN = '2026-07-28';
export const LEGACY = '2025-11-25';
export const BOTH_ERAS = [MODERN, LEGACY];

export async function connect(server, options = {}) {
  const client = await joinInProcess(server, options).open();
  onTestFinished(() => void client.close());
  return client;
}

export const serverWith = (tool, options = {}) =>
  createServer({
    name: 'test',
    version: '1',
    tools: [defineTool({ name: 'it', description: 'The tool under test.', ...tool })],
    ...options,
  });

export const call = (client, name = 'it', args = {}, rest = {}) =>
  client.request('tools/call', { name, arguments: args, ...rest });

export const textOf = (result) => result.content[0].text;

export const heard = (client, method) =>
  client.received.filter((message) => message.method === method).map((message) => message.params);

export const replyTo = (client, id) => client.find((m) => m.id === id && !m.method);

export function captureStderr() {
  const spy = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.flat().map(String).join('\n');
}
