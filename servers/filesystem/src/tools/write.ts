import type { Stats } from 'node:fs';
import { ALTERS } from '@tenon-mcp/protocol';
import { FileError, type ProtectedUse } from '@tenon-mcp/protocol/roots';
import * as z from 'zod';
import { askBeforeChanging } from '../consent.ts';
import { defineTool } from '../define.ts';
import { fencedDiff } from '../files/diff.ts';
import { applyEdits } from '../files/edit.ts';
import { type Encoding, encodingOf } from '../files/encoding.ts';
import { openFile } from '../files/open.ts';
import { usesToChange, usesToRead } from '../files/protected.ts';
import { inTurn, lockPaths } from '../files/queue.ts';
import { appendText, MAX_EDIT_BYTES, writeText } from '../files/text.ts';
import { replaceContent } from '../files/write.ts';
import { withNotes } from '../reply.ts';
import type { RealPath, Sandbox } from '../sandbox/sandbox.ts';

interface Plan {
  real: RealPath;
  uses: ProtectedUse[];
}

export const writeFile = defineTool({
  name: 'write_file',
  title: 'Write file',
  description: 'Create or overwrite a file, or append to it. Makes parent folders.',
  input: z.object({ path: z.string(), content: z.string(), append: z.boolean().optional() }),
  annotations: ALTERS,
  prepare: askBeforeChanging(
    ({ path, append }, { sandbox }) => planWrite(sandbox, path, append).uses,
  ),
  run: ({ path, content, append }, { sandbox, signal }): Promise<string> =>
    inTurn(signal, async () => {
      const { real, uses } = planWrite(sandbox, path, append);
      sandbox.protection.require(uses);
      using _locks = await lockPaths(sandbox, [real], signal);
      const caveats = await (append ? appendText : writeText)(sandbox, real, content, signal);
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
  prepare: askBeforeChanging(
    ({ path, dryRun }, { sandbox }) => planEdit(sandbox, path, dryRun).uses,
  ),
  run: ({ path, edits, dryRun }, { sandbox, signal }): Promise<string> =>
    inTurn(signal, async () => {
      const { real, uses } = planEdit(sandbox, path, dryRun);
      sandbox.protection.require(uses);
      using _locks = await lockPaths(sandbox, [real], signal);
      const { text, encoding, stats } = readForEdit(sandbox, real);
      // Lines that end in CR alone are edited, and shown, as if they ended in LF.
      const isCr = encoding.lineBreak === '\r';
      const plain = (lines: string): string => (isCr ? lines.replaceAll(/\r\n?/g, '\n') : lines);
      const before = plain(text);
      const after = await applyEdits(
        before,
        edits.map((edit) => ({
          ...edit,
          oldText: plain(edit.oldText),
          newText: plain(edit.newText),
        })),
        signal,
      );
      const body = encoding.encode(isCr ? after.replaceAll('\n', '\r') : after);
      const diff = fencedDiff(real, before, after);
      if (dryRun) return withNotes(diff, 'Dry run: nothing was written.');
      if (after === before) return withNotes(diff, 'The edits change nothing.');
      const bytes = Buffer.concat([encoding.mark, body]);
      return withNotes(diff, await replaceContent(sandbox, real, bytes, signal, stats));
    }),
});

/** Credentials that the model has not seen are not its to overwrite. */
function planWrite(sandbox: Sandbox, path: string, append = false): Plan {
  if (/[\\/]$/.test(path)) throw new FileError(`${path} names a directory. Use create_directory.`);
  const real = append ? resolveExisting(sandbox, path) : sandbox.resolve(path, 'write');
  const overwritten = append ? [] : usesToRead(sandbox, real, 'overwrite');
  return { real, uses: [...overwritten, ...usesToChange(sandbox, real)] };
}

/** Even an edit that misses shows some of the file. */
function planEdit(sandbox: Sandbox, path: string, dryRun = false): Plan {
  const real = resolveExisting(sandbox, path);
  const read = usesToRead(sandbox, real, dryRun ? 'read' : 'read and edit');
  return { real, uses: [...read, ...(dryRun ? [] : usesToChange(sandbox, real))] };
}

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
