import { basename } from 'node:path';
import { ADDS, ALTERS, ToolError } from '@tenon-mcp/protocol';
import { type ProtectedUse, paths } from '@tenon-mcp/protocol/roots';
import * as z from 'zod';
import { askBeforeChanging } from '../consent.ts';
import { defineTool, type Work } from '../define.ts';
import { inNewFolders } from '../files/folders.ts';
import { statExisting, statOf } from '../files/open.ts';
import { usesToTransfer } from '../files/protected.ts';
import { inTurn, lockPaths } from '../files/queue.ts';
import { respell, Transfer } from '../files/transfer.ts';
import { type Entry, removeSurveyed, survey } from '../files/tree.ts';
import { shown, withNotes } from '../reply.ts';
import { childOf, parentOf, type RealPath, type Sandbox } from '../sandbox/sandbox.ts';

const onePath = z.object({ path: z.string() });
const twoPaths = z.object({ source: z.string(), destination: z.string() });

export const createDirectory = defineTool({
  name: 'create_directory',
  title: 'Create directory',
  description: 'Create a directory and its parents. It may already exist.',
  input: onePath,
  annotations: { ...ADDS, idempotentHint: true },
  prepare: askBeforeChanging(() => []),
  run: ({ path }, { sandbox, signal }): Promise<string> =>
    inTurn(signal, async () => {
      const real = sandbox.resolve(path, 'write');
      using _locks = await lockPaths(sandbox, [real], signal);
      return await inNewFolders(
        sandbox,
        real,
        () => `Successfully created directory ${sandbox.name(path, real)}`,
      );
    }),
});

export const moveFile = defineTool({
  name: 'move_file',
  title: 'Move or rename',
  description: 'Move or rename a file or directory. The destination must not exist.',
  input: twoPaths,
  annotations: ALTERS,
  prepare: askBeforeChanging(async (input, context) => (await plan('move', input, context)).uses),
  run: ({ source, destination }, { sandbox, signal }): Promise<string> =>
    inTurn(signal, async () => {
      const { from, to, uses } = await plan('move', { source, destination }, { sandbox, signal });
      sandbox.protection.require(uses);
      using _locks = await lockPaths(sandbox, [from, to], signal);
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
  prepare: askBeforeChanging(async (input, context) => (await plan('copy', input, context)).uses),
  run: ({ source, destination }, { sandbox, signal }): Promise<string> =>
    inTurn(signal, async () => {
      const { from, to, uses } = await plan('copy', { source, destination }, { sandbox, signal });
      sandbox.protection.require(uses);
      using _locks = await lockPaths(sandbox, [to], signal);
      const transfer = new Transfer(sandbox, from, to, signal);
      await transfer.copy();
      const lost = [...transfer.lostAttributes].map(shown).join(', ');
      return withNotes(
        `Successfully copied ${sandbox.name(source, from)} to ${sandbox.name(destination, to)}`,
        lost && `The copy could not be given ${lost}. Where that is an ACL, only you have access.`,
      );
    }),
});

export const deletePath = defineTool({
  name: 'delete_path',
  title: 'Delete',
  description: 'Permanently delete a file, a link, or a directory with all in it.',
  input: onePath,
  annotations: ALTERS,
  async prepare({ path }, { ask, sandbox, signal }): Promise<{ path: string; agreed: number }> {
    if (!ask.can('elicitation')) return { path, agreed: Infinity };
    const { real, entries, uses } = await inTurn(signal, () =>
      planDelete(path, { sandbox, signal }),
    );
    await sandbox.protection.ask(ask, uses);
    sandbox.protection.require(uses);
    const count = entries.length;
    if (count > 1) {
      const contents = count === 2 ? 'the 1 item' : `the ${count - 1} items`;
      const question = `Permanently delete ${shown(real)} and ${contents} in it?`;
      const form = z.object({ confirm: z.boolean().meta({ title: 'Delete' }) });
      const answer = await ask.user('confirm', question, form);
      if (!answer?.confirm) throw new ToolError('The user declined. Nothing was deleted.');
    }
    return { path, agreed: count };
  },
  run: ({ path, agreed }, { sandbox, signal }): Promise<string> =>
    inTurn(signal, async () => {
      using _locks = await lockPaths(sandbox, [sandbox.resolve(path, 'remove')], signal);
      const { real, entries, uses } = await planDelete(path, { sandbox, signal });
      sandbox.protection.require(uses);
      if (entries.length > agreed)
        throw new ToolError(`${path} has just grown. Nothing was deleted.`);
      await removeSurveyed(sandbox, entries, signal);
      return `Successfully deleted ${sandbox.name(path, real)}`;
    }),
});

async function plan(
  verb: 'move' | 'copy',
  { source, destination }: z.output<typeof twoPaths>,
  { sandbox, signal }: Work,
): Promise<{ from: RealPath; to: RealPath; uses: ProtectedUse[] }> {
  const from = sandbox.resolve(source, verb === 'move' ? 'remove' : 'read');
  const to = resolveDestination(sandbox, destination, from);
  // A bare repository could take the place of one that the git server was given.
  if (statExisting(sandbox, from).isDirectory() && statOf(sandbox, childOf(from, 'HEAD')))
    sandbox.checkEntry(childOf(from, 'HEAD'));
  return { from, to, uses: await usesToTransfer(sandbox, verb, from, to, signal) };
}

function resolveDestination(sandbox: Sandbox, given: string, from: RealPath): RealPath {
  const real = sandbox.resolve(given, 'add', from);
  if (!/[\\/]$/.test(given) || statExisting(sandbox, from).isDirectory()) return real;
  throw new ToolError(
    `${given} names a directory. Give the full new name: ${given}${basename(from)}`,
  );
}

async function planDelete(
  path: string,
  { sandbox, signal }: Work,
): Promise<{ real: RealPath; entries: Entry[]; uses: ProtectedUse[] }> {
  const real = sandbox.resolve(path, 'remove');
  const entries = await survey(sandbox, real, signal);
  for (const entry of entries) sandbox.checkEntry(entry.real);
  return { real, entries, uses: await usesToTransfer(sandbox, 'delete', real, undefined, signal) };
}
