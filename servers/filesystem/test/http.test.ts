import { pathToFileURL } from 'node:url';
import { connect } from '@tenon-mcp/protocol/client';
import { spawnHttpServer } from '@tenon-mcp/protocol/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { BOTH_ERAS, BUNDLE, scratch } from './support/server.ts';

const env = { ...process.env, MCP_AUTH_TOKEN: '' };

describe('over HTTP', () => {
  it('it refuses to start without a directory', async () => {
    await expect(spawnHttpServer(process.execPath, [BUNDLE], { env })).rejects.toThrow(
      'name a directory',
    );
  });

  it.each(BOTH_ERAS)(
    "it needs its token, and keeps each client's roots apart, in %s",
    async (revision) => {
      const at = scratch({ 'a/f': 'in a', 'b/f': 'in b' });
      const { url, child, exited, stderr } = await spawnHttpServer(
        process.execPath,
        [BUNDLE, at()],
        { env },
      );
      onTestFinished(() => child.kill('SIGKILL') && exited);
      await expect(connect({ url }, { revision })).rejects.toMatchObject({ status: 401 });
      const [, token] = /Bearer ([\w-]+)/.exec(stderr());
      const reads = ['a', 'b'].map(async (root) => {
        const roots = () => [{ uri: pathToFileURL(at(root)).href }];
        const client = await connect({ url, token }, { revision, roots });
        const { content } = await client.callTool('read_text_file', { path: at('a/f') });
        await client.close();
        return content[0].text;
      });
      expect(await Promise.all(reads)).toEqual(['in a', expect.stringMatching(/^Access denied/)]);
    },
  );
});
