import { join } from 'node:path';
import { connect } from '@tenon-mcp/protocol/client';
import { describe, expect, it, onTestFinished } from 'vitest';
import { countWords } from '../src/text/count-words.ts';
import { standIn } from './support/open-meteo.ts';

const BUNDLE = join(import.meta.dirname, '..', 'dist', 'main.cjs');

describe.each(['2026-07-28', '2025-11-25'])('the built server in %s', (revision) => {
  async function open(options) {
    const { url } = await standIn();
    const args = [BUNDLE, '--forecast-url', url, '--geocoding-url', url];
    const client = await connect({ command: process.execPath, args }, { revision, ...options });
    onTestFinished(() => client.close());
    const say = async (name, input) => {
      const { isError, content } = await client.callTool(name, input);
      return `${isError ? 'Error: ' : ''}${content[0].text}`;
    };
    return { client, say };
  }

  it('its tools reply with bare answers and clear errors', async () => {
    const { say } = await open();
    for (const [name, input, reply] of [
      ['calculate', { expression: '2 + 3 * 4' }, '14'],
      ['calculate', { expression: '1/0' }, 'Error: Division by zero.'],
      ['add', { a: 0.1, b: '0.2' }, '0.3'],
      ['add', { a: 2 ** 53 - 1, b: 2 }, '9007199254740993'],
      ['add', { a: 2 ** 64, b: 1 }, expect.stringMatching(/^Error: .*lost digits/)],
      ['subtract', { a: 316043, b: 201122 }, '114921'],
      ['sqrt', { num: 114921 }, '339'],
      ['sqrt', { num: -1 }, 'Error: A negative number has no real square root.'],
      ['word_count', { text: 'The quick brown fox jumps over the lazy dog' }, '9 words'],
      ['say_hello', { name: 'Zoë' }, 'hello Zoë, from the server!'],
      ['get_weather', { city: 'Berlin' }, expect.stringContaining('"temperature":52')],
      ['solve_word_problem', { problem: '?' }, expect.stringMatching(/^Error: .*no sampling/)],
    ]) {
      expect(await say(name, input)).toEqual(reply);
    }
  });

  it("a word problem goes to the client's model, whose reply is only ever parsed", async () => {
    const sample = ({ messages }) => ({
      role: 'assistant',
      model: 'echo',
      content: messages[0].content,
    });
    const { say } = await open({ sample });
    expect(await say('solve_word_problem', { problem: '```\n6 * 7\n```' })).toBe('6 * 7 = 42');
    expect(await say('solve_word_problem', { problem: 'process.exit()' })).toMatch(
      /^Error: Unknown name/,
    );
  });

  it('its prompt leads to its resource, and its template completes', async () => {
    const { client } = await open();
    const read = async (uri) => (await client.readResource(uri)).contents[0].text;
    const { text } = (await client.getPrompt('add_to_last', { number: '5' })).messages[0].content;
    expect(text).toContain('add 5 to it');
    expect(await read(/math:[^,]+/.exec(text)[0])).toMatch(/^3\.14159265358979\d{76}3421170679$/);
    expect((await client.getPrompt('tour')).messages).toHaveLength(1);
    const ref = { type: 'ref/resource', uri: 'math://constants/{name}' };
    expect((await client.complete({ ref, argument: { name: 'name', value: 'p' } })).values).toEqual(
      ['pi', 'phi'],
    );
    expect(await read('math://constants/e')).toMatch(/^2\.71828/);
    await expect(read('math://constants/constructor')).rejects.toThrow('not found');
  });
});

it.each([
  ['', 0],
  [' \r\n\t', 0],
  ['\ufeffone\r\ntwo\u00a0three\n', 3],
  ["a well-known, don't — 3.14", 4],
  ['Привет, мир! مرحبا', 3],
  ['你好世界。', 2],
  ['x'.repeat(25_000), 1],
  ['ab '.repeat(100_000), 100_000],
])('text %# has the right count of words', async (text, count) => {
  expect(await countWords(text, () => {})).toBe(count);
});
