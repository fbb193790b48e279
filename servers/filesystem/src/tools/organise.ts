import { basename } from 'node:path';
import { ToolError } from '@tenon-mcp/protocol';
import * as z from 'zod';
import { ADDS, ALTERS, defineTool } from '../define.ts';
import { inTurn } from '../files/queue.ts';
import { respell, Transfer } from '../files/transfer.ts';
import { removeSurveyed, survey } from '../files/tree.ts';
import { makeFolders } from '../files/write.ts';
import { shown } from '../reply.ts';
import { paths } from '../sandbox/paths.ts';
import { childOf, parentOf, type RealPath } from '../sandbox/sandbox.ts';

const onePath = z.object({ path: z.string() });
const twoPaths = z.object({ source: z.string(), destination: z.string() });

export const createDirectory = defineTool({
  name: 'create_directory',
  title: 'Create directory',
  description: 'Create a directory and its parents. It may already exist.',
  input: onePath,
  annotations: { ...ADDS, idempotentHint: true },
  run: ({ path }, { sandbox, signal }): Promise<string> =>
    inTurn(signal, () => {
      makeFolders(sandbox, sandbox.resolve(path, 'write'));
      return `Successfully created directory ${path}`;
    }),
});

export const moveFile = defineTool({
  name: 'move_file',
  title: 'Move or rename',
  description: 'Move or rename a file or directory. The destination must not exist.',
  input: twoPaths,
  annotations: ALTERS,
  run: ({ source, destination }, { sandbox, signal }): Promise<string> =>
    inTurn(signal, async () => {
      const from = sandbox.resolve(source, 'remove');
      const to = sandbox.resolve(destination, 'add', from);
      // readme.md to README.md, on a disk that ignores case.
      const respelt = childOf(parentOf(to), basename(destination));
      const isRespelling =
        to === from && respelt !== from && paths.fold(respelt) === paths.fold(from);
      if (isRespelling) respell(sandbox, from, respelt);
      else await new Transfer(sandbox, from, to, signal).move();
      return `Successfully moved ${source} to ${destination}`;
    }),
});

export const copyFile = defineTool({
  name: 'copy_file',
  title: 'Copy',
  description: 'Copy a file or directory. The destination must not exist.',
  input: twoPaths,
  annotations: ADDS,
  run: ({ source, destination }, { sandbox, signal }): Promise<string> =>
    inTurn(signal, async () => {
      const from = sandbox.resolve(source, 'read');
      await new Transfer(sandbox, from, sandbox.resolve(destination, 'add', from), signal).copy();
      return `Successfully copied ${source} to ${destination}`;
    }),
});

export const deletePath = defineTool({
  name: 'delete_path',
  title: 'Delete',
  description: 'Permanently delete a file, a link, or a directory with all in it.',
  input: onePath,
  annotations: ALTERS,
  async prepare(
    { path },
    { ask, sandbox, signal },
  ): Promise<{ path: string; real: RealPath; count: number }> {
    const [real, { length: count }] = await inTurn(signal, async () => {
      const found = sandbox.resolve(path, 'remove');
      return [found, await survey(sandbox, found, signal)] as const;
    });
    if (count > 1 && ask.can('elicitation')) {
      const contents = count === 2 ? 'the 1 item' : `the ${count - 1} items`;
      const question = `Permanently delete ${shown(real)} and ${contents} in it?`;
      const form = z.object({ confirm: z.boolean().meta({ title: 'Delete' }) });
      const answer = await ask.user('confirm', question, form);
      if (!answer?.confirm) throw new ToolError('The user declined. Nothing was deleted.');
    }
    return { path, real, count };
  },
  run: ({ path, real, count }, { sandbox, signal }): Promise<string> =>
    inTurn(signal, async () => {
      const entries = await survey(sandbox, real, signal);
      if (entries.length > count)
        throw new ToolError(`${path} has just grown. Nothing was deleted.`);
      await removeSurveyed(sandbox, entries);
      return `Successfully deleted ${path}`;
    }),
});
