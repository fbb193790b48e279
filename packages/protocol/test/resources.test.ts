import { describe, expect, it, vi } from 'vitest';
import { createServer, defineResource, defineResourceTemplate } from '../src/index.ts';
import { BOTH_ERAS, connect, heard, LEGACY, MODERN } from './support/connect.ts';

const serving = (resources, options = {}) =>
  createServer({ name: 'test', version: '1', resources, ...options });
const listing = (name, list) =>
  defineResourceTemplate({ uriTemplate: `${name}://{id}`, name, list, run: () => '' });
const urisOf = async (client) =>
  (await client.request('resources/list')).resources.map(({ uri }) => uri);

describe('resources/list', () => {
  const common = [
    defineResource({ uri: 'fixed://it', name: 'it', run: () => '' }),
    listing('common', () => [{ uri: 'common://1', name: '1' }]),
  ];
  const own = listing('own', ({ home }) => [{ uri: `own://${home}`, name: home }]);
  const prepare = async ({ ask }) => ({
    home: ask.can('roots') ? (await ask.roots())[0].name : 'all',
  });
  const withRoots = {
    capabilities: { roots: {} },
    answer: () => ({ roots: [{ uri: 'file:///a', name: 'a' }] }),
  };

  describe.each(BOTH_ERAS)('in %s', (revision) => {
    it("gives list what the server's prepare returns", async () => {
      const client = await connect(serving([own, ...common], { prepare }), { revision });
      expect(await urisOf(client)).toEqual(['own://all', 'fixed://it', 'common://1']);
    });

    it('does not prepare where no list takes the context', async () => {
      const prepare = vi.fn();
      const client = await connect(serving(common, { prepare }), { revision });
      expect(await urisOf(client)).toEqual(['fixed://it', 'common://1']);
      expect(prepare).not.toHaveBeenCalled();
    });

    const fail = () => Promise.reject(new RangeError('The shelf is gone.'));
    it.each([
      ['a list', listing('a', fail), undefined],
      ['a list that takes the context', listing('a', (_) => fail()), prepare],
      ['prepare', own, fail],
    ])('explains an error of %s', async (_, template, prepare) => {
      const server = serving([template], { prepare, explainError: ({ message }) => message });
      await expect(urisOf(await connect(server, { revision }))).rejects.toThrow('shelf is gone');
    });
  });

  it('follows the roots of a legacy client, and tells it when they change the list', async () => {
    const server = serving([own, ...common], { prepare });
    const client = await connect(server, { revision: LEGACY, ...withRoots });
    expect(await urisOf(client)).toEqual(['own://a', 'fixed://it', 'common://1']);
    client.send({ jsonrpc: '2.0', method: 'notifications/roots/list_changed' });
    await client.request('ping');
    expect(heard(client, 'notifications/resources/list_changed')).toHaveLength(1);
  });

  it('leaves out what depends on roots that it cannot ask for', async () => {
    const server = serving([own, ...common], { prepare });
    const client = await connect(server, { revision: MODERN, ...withRoots });
    expect(await client.request('resources/list')).toMatchObject({
      resources: [{ uri: 'fixed://it' }, { uri: 'common://1' }],
      cacheScope: 'private',
      ttlMs: 0,
    });
  });
});
