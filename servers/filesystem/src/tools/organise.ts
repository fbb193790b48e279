import { basename } from 'node:path';
import { ADDS, ALTERS, ToolError } from '@tenon-mcp/protocol';
import { paths } from '@tenon-mcp/protocol/roots';
import * as z from 'zod';
import { defineTool } from '../define.ts';
import { statExisting } from '../files/open.ts';
import { inTurn } from '../files/queue.ts';
import { respell, Transfer } from '../files/transfer.ts';
import { type Entry, removeSurveyed, survey } from '../files/tree.ts';
import { makeFolders } from '../files/write.ts';
import { shown } from '../reply.ts';
import { childOf, parentOf, type RealPath, type Sandbox } from '../sandbox/sandbox.ts';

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
      const real = sandbox.resolve(path, 'write');
      makeFolders(sandbox, real);
      return `Successfully created directory ${sandbox.name(path, real)}`;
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
      const to = resolveDestination(sandbox, destination, from);
      // readme.md to README.md, on a disk that ignores case.
      const respelt = childOf(parentOf(to), basename(destination));
      const isRespelling =
        to === from && respelt !== from && paths.fold(respelt) === paths.fold(from);
      if (isRespelling) respell(sandbox, from, respelt);
      else await new Transfer(sandbox, from, to, signal).move();
      return `Successfully moved ${sandbox.name(source, from)} to ${sandbox.name(destination, to)}`;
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
      const to = resolveDestination(sandbox, destination, from);
      await new Transfer(sandbox, from, to, signal).copy();
      return `Successfully copied ${sandbox.name(source, from)} to ${sandbox.name(destination, to)}`;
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
      return [found, await surveyToDelete(sandbox, found, signal)] as const;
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
      const entries = await surveyToDelete(sandbox, real, signal);
      if (entries.length > count)
        throw new ToolError(`${path} has just grown. Nothing was deleted.`);
      await removeSurveyed(sandbox, entries);
      return `Successfully deleted ${sandbox.name(path, real)}`;
    }),
});

function resolveDestination(sandbox: Sandbox, given: string, from: RealPath): RealPath {
  const real = sandbox.resolve(given, 'add', from);
  if (!/[\\/]$/.test(given) || statExisting(sandbox, from).isDirectory()) return real;
  throw new ToolError(
    `${given} names a directory. Give the full new name: ${given}${basename(from)}`,
  );
}

async function surveyToDelete(
  sandbox: Sandbox,
  top: RealPath,
  signal: AbortSignal,
): Promise<Entry[]> {
  const entries = await survey(sandbox, top, signal);
  for (const { real } of entries) sandbox.checkChange(real);
  return entries;
}
