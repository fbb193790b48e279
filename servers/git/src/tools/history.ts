import { dirname, join } from 'node:path';
import { READS } from '@tenon-mcp/protocol';
import { denied, realPathOf } from '@tenon-mcp/protocol/roots';
import * as z from 'zod';
import { Count, defineTool, paths, Ref, repo_path, Text } from '../define.ts';
import { fitting, MAX_REPLY_BYTES, pageOf, withNotes } from '../reply.ts';
import { failure, GitError } from '../repository/git.ts';
import { readLog } from '../repository/log.ts';

const MATCH_LENGTH = 400;
/** Matches are shortened, so more is read than a reply holds. */
const SEARCH_BYTES = 2 * 2 ** 20;

const text = Text.optional();

export const log = defineTool({
  name: 'git_log',
  title: 'Log',
  description:
    'Commits, newest first. text is sought in messages, code in what was added or removed.',
  input: z.object({
    repo_path,
    max_count: Count.default(10),
    start_timestamp: text,
    end_timestamp: text,
    range: Ref.optional(),
    paths,
    author: text,
    text,
    code: text,
    skip: Count.optional(),
  }),
  annotations: READS,
  run: (input, { read }): Promise<string> =>
    read(
      input.repo_path,
      async (repository) => `Commit history:\n${await readLog(repository, input)}`,
    ),
});

export const blame = defineTool({
  name: 'git_blame',
  title: 'Blame',
  description: 'Which commit last changed each line.',
  input: z.object({
    repo_path,
    path: z.string(),
    start_line: Count.optional(),
    end_line: Count.optional(),
    revision: Ref.optional(),
  }),
  annotations: READS,
  run: ({ repo_path, path: given, start_line, end_line, revision }, { read }): Promise<string> =>
    read(repo_path, async (repository) => {
      const path = repository.pathOf(given);
      const folder = dirname(join(repository.location.top, path));
      const [hash] = revision ? await repository.resolve(`${revision}^{commit}`) : [];
      if (revision && !hash) throw new GitError(`${revision} is not one commit.`);
      // Git would read the working file through a link that has taken a folder's place.
      if (!revision && realPathOf(folder) !== folder) throw denied(`${given} is beyond a link.`);
      const lines =
        (start_line ?? end_line) === undefined
          ? []
          : ['-L', `${start_line ?? 1},${end_line ?? ''}`];
      const flags = ['--no-textconv', '--no-ignore-revs-file', '--root', '--date=short', ...lines];
      const args = ['blame', ...flags, ...(hash ? [hash] : []), '--', path];
      const { text, note } = pageOf(
        await repository.readFiles(args, { maxBytes: MAX_REPLY_BYTES }),
        start_line ?? 1,
      );
      return withNotes(text, note !== false && note.replace('offset', 'start_line'));
    }),
});

export const grep = defineTool({
  name: 'git_grep',
  title: 'Search',
  description: 'Search the tracked files at a revision.',
  input: z.object({
    repo_path,
    pattern: Text.refine((pattern) => /^[^\n]+$/.test(pattern), 'must be one line'),
    revision: Ref.default('HEAD'),
    paths,
    regex: z.boolean().optional(),
    ignore_case: z.boolean().optional(),
    offset: Count.optional(),
  }),
  annotations: READS,
  run: (
    { repo_path, pattern, revision, paths, regex, ignore_case, offset = 0 },
    { read },
  ): Promise<string> =>
    read(repo_path, async (repository) => {
      const flags = [
        '--line-number',
        '--no-column',
        '--no-color',
        '--no-textconv',
        '-I',
        regex ? '--perl-regexp' : '--fixed-strings',
      ];
      const args = [
        'grep',
        ...flags,
        ...(ignore_case ? ['--ignore-case'] : []),
        '-f',
        '-',
        revision,
        '--',
        ...repository.pathspecs(paths),
      ];
      const outcome = await repository.read(args, {
        input: `${pattern}\n`,
        maxBytes: SEARCH_BYTES,
        skipLines: offset,
        mayFail: true,
      });
      if (outcome.status !== 0 && outcome.stderr) throw failure('grep', outcome);
      const matches = pageOf(outcome, offset).text.split('\n').filter(Boolean);
      const lines = fitting(
        matches.map((line) => shorten(line.slice(revision.length + 1), pattern)),
      );
      const isCut = outcome.isCut || lines.length < matches.length;
      return withNotes(
        lines.join('\n') || 'No matches.',
        isCut && `Cut. Go on with offset ${offset + lines.length}.`,
      );
    }),
});

/** Keeps the place and, where it can be found, the match. */
function shorten(line: string, pattern: string): string {
  if (line.length <= MATCH_LENGTH) return line;
  const [place = ''] = /^.*?:\d+:/.exec(line) ?? [];
  const start = Math.max(place.length, line.indexOf(pattern, place.length) - MATCH_LENGTH / 4);
  return `${place}${start > place.length ? '…' : ''}${line.slice(start, start + MATCH_LENGTH).toWellFormed()}…`;
}
