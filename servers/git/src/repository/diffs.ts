import { MAX_REPLY_BYTES, pageOf, withNotes } from '../reply.ts';
import type { Config } from './environment.ts';
import { ambiguityIn, type Outcome } from './git.ts';
import type { ReadOptions, Repository } from './repository.ts';

const SUMMARY_BYTES = 8000;
/** Each of the first three would run a program that the repository, or a submodule, names. */
export const INERT_DIFF = [
  '--no-ext-diff',
  '--no-textconv',
  '--ignore-submodules=dirty',
  '--no-color',
];
/** Git would rewrite the index as it reads. A summary needs that, or counts a touched file as changed. */
const LEAVE_INDEX: Config = [['diff.autorefreshindex', 'false']];
export const COMMIT_FORMAT = '--format=Commit: %H%nAuthor: %an <%ae>%nDate: %ai%nMessage: %B';

export interface DiffView {
  context_lines?: number;
  paths?: string[];
  summary?: boolean;
  offset?: number;
}

/** A patch, or its summary by file. One that is too long gets both, and says how to narrow it. */
export async function readDiff(
  repository: Repository,
  command: string[],
  view: DiffView,
): Promise<string> {
  const { context_lines = 3, paths, summary, offset = 0 } = view;
  const [name = '', ...rest] = command;
  const run = (form: string[], options: ReadOptions): Promise<Outcome> => {
    const args = [name, ...INERT_DIFF, ...form, ...rest, '--', ...repository.pathspecs(paths)];
    return name === 'show' ? repository.read(args, options) : repository.readFiles(args, options);
  };
  const summaryForm = ['--numstat', '--shortstat'];
  const maxBytes = MAX_REPLY_BYTES - (summary || offset > 0 ? 0 : SUMMARY_BYTES);
  const outcome = await run(summary ? summaryForm : ['--patch', `--unified=${context_lines}`], {
    maxBytes,
    skipLines: offset,
    config: summary ? [] : LEAVE_INDEX,
  });
  const { text, note } = pageOf(outcome, offset);
  if (!note || summary || offset > 0)
    return withNotes(text, note, ambiguityIn(outcome), text !== '' && repository.filterNote);
  const files = pageOf(await run([...summaryForm, '--format='], { maxBytes: SUMMARY_BYTES }), 0);
  const more = files.note ? '… and more, which summary: true lists\n' : '';
  const byFile = `${text}\nLines added and removed, by file:\n${files.text}${more}`;
  return withNotes(byFile, `${note} Or narrow it with paths.`, repository.filterNote);
}

/** A commit with its patch, a tag, a folder's names, or a file's text. */
export async function readObject(
  repository: Repository,
  revision: string,
  view: DiffView,
): Promise<string> {
  const { offset = 0 } = view;
  // Only a name with a colon, or a hash, can be a file.
  if (/:|^[\da-f]{4,}$/.test(revision)) {
    const blob = await repository.read(['cat-file', 'blob', revision], {
      mayFail: true,
      maxBytes: MAX_REPLY_BYTES,
      skipLines: offset,
    });
    if (blob.status === 0) {
      const { text, note } = pageOf(blob, offset);
      return blob.bytes.includes(0)
        ? `${revision} is a binary file. Read it as a resource.`
        : withNotes(text, note);
    }
  }
  // Left to itself, git shows a merge as next to nothing.
  const shown = await readDiff(
    repository,
    ['show', COMMIT_FORMAT, '--diff-merges=first-parent', revision],
    view,
  );
  return shown || `${revision} changes nothing there.`;
}
