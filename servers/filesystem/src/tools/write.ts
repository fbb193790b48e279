import type { Stats } from 'node:fs';
import { ALTERS } from '@tenon-mcp/protocol';
import { FileError } from '@tenon-mcp/protocol/roots';
import * as z from 'zod';
import { defineTool } from '../define.ts';
import { fencedDiff } from '../files/diff.ts';
import { applyEdits } from '../files/edit.ts';
import { type Encoding, encodingOf } from '../files/encoding.ts';
import { openFile, statOf } from '../files/open.ts';
import { inTurn } from '../files/queue.ts';
import { appendText, MAX_EDIT_BYTES, replaceContent, writeText } from '../files/write.ts';
import { withNotes } from '../reply.ts';
import type { RealPath, Sandbox } from '../sandbox/sandbox.ts';

export const writeFile = defineTool({
  name: 'write_file',
  title: 'Write file',
  description: 'Create or overwrite a file, or append to it. Makes parent folders.',
  input: z.object({ path: z.string(), content: z.string(), append: z.boolean().optional() }),
  annotations: ALTERS,
  run: ({ path, content, append }, { sandbox, signal }): Promise<string> =>
    inTurn(signal, async () => {
      if (/[\\/]$/.test(path))
        throw new FileError(`${path} names a directory. Use create_directory.`);
      const real = append ? resolveExisting(sandbox, path) : sandbox.resolve(path, 'write');
      const caveats =
        append && statOf(sandbox, real)
          ? [await appendText(sandbox, real, content)]
          : await writeText(sandbox, real, content);
      return withNotes(`Successfully wrote to ${sandbox.name(path, real)}`, ...caveats);
    }),
});

export const editFile = defineTool({
  name: 'edit_file',
  title: 'Edit file',
  description:
    'Replace text in a file and show the diff. Each oldText must occur once, unless replaceAll. ' +
    'All edits apply, in order, or none.',
  input: z.object({
    path: z.string(),
    edits: z
      .array(
        z.object({ oldText: z.string(), newText: z.string(), replaceAll: z.boolean().optional() }),
      )
      .max(1000),
    dryRun: z.boolean().optional().describe('Only show the diff'),
  }),
  annotations: ALTERS,
  run: ({ path, edits, dryRun }, { sandbox, signal }): Promise<string> =>
    inTurn(signal, async () => {
      const real = resolveExisting(sandbox, path);
      const { text, encoding, stats } = readForEdit(sandbox, real);
      const edited = await applyEdits(text, edits);
      const bytes = Buffer.concat([encoding.mark, encoding.encode(edited)]);
      const diff = fencedDiff(real, text, edited);
      if (dryRun) return withNotes(diff, 'Dry run: nothing was written.');
      if (edited === text) return withNotes(diff, 'The edits change nothing.');
      return withNotes(diff, await replaceContent(sandbox, real, bytes, stats));
    }),
});

/** The file that reading `path` would find, judged for writing. */
function resolveExisting(sandbox: Sandbox, path: string): RealPath {
  const real = sandbox.resolve(sandbox.resolve(path, 'read'), 'write');
  sandbox.checkChange(real, path);
  return real;
}

function readForEdit(
  sandbox: Sandbox,
  real: RealPath,
): { text: string; encoding: Encoding; stats: Stats } {
  using file = openFile(sandbox, real);
  const bytes = file.readWhole(MAX_EDIT_BYTES, 'It cannot be edited here.');
  const encoding = encodingOf(bytes);
  return {
    text: encoding.decode(bytes.subarray(encoding.mark.length), real),
    encoding,
    stats: file.stats,
  };
}
