import { FileError } from '@tenon-mcp/protocol/roots';

/** The notes with which Tenon's servers end a reply that shows only part of something. */
const CUT_NOTE =
  /\[(?:Cut (?:within a line )?at byte \d+ of \d+|Cut: this is the end of \d+ bytes|Cut: the last \d+ of the paths|Cut: there are more matches|Cut after \d+ |Cut to depth \d+|Cut\. (?:Go on with offset|Narrow it with|list_directory gives|For the rest, call)|(?:The diff|This one line) was cut[.;])[^\]\n]{0,200}\]/g;

/** Such a note shows that a part is being saved as the whole. One that `known` holds is only quoted. */
export function checkNoCutNote(text: string, known: () => string): void {
  const notes = text.match(CUT_NOTE);
  const quoted = notes ? known() : '';
  const note = notes?.find((one) => !quoted.includes(one));
  if (!note) return;
  throw new FileError(
    `The text holds ${note}, which ended a reply that was cut, so it is only a part. Nothing was written. ` +
      'Change a long file with edit_file, and duplicate one with copy_file. To quote the note, leave out its brackets.',
  );
}
