import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { checkSum } from '../src/messages.ts';

it('a quick run drives every server and peer', { timeout: 600_000 }, () => {
  const main = join(import.meta.dirname, '..', 'dist', 'main.js');
  const report = execFileSync(process.execPath, [main, '--quick'], { encoding: 'utf8' });
  expect(report.match(/^## /gm)).toHaveLength(5);
});

it('a wrong or failed reply stops the run', () => {
  const content = [{ text: '7.5' }];
  checkSum({ id: 7, result: { content } });
  expect(() => checkSum({ id: 8, result: { content } })).toThrow('A wrong sum');
  expect(() => checkSum({ id: 7, result: { content, isError: true } })).toThrow('A call failed');
});
