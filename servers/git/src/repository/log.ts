import { fitting, MAX_REPLY_BYTES, withNotes } from '../reply.ts';
import { toGitDate } from './dates.ts';
import { COMMIT_FORMAT, INERT_DIFF } from './diffs.ts';
import { ambiguityIn, failure } from './git.ts';
import type { Repository } from './repository.ts';

export interface LogQuery {
  max_count: number;
  skip?: number;
  range?: string;
  paths?: string[];
  author?: string;
  text?: string;
  code?: string;
  start_timestamp?: string;
  end_timestamp?: string;
}

export async function readLog(
  repository: Repository,
  query: LogQuery,
  maxBytes = MAX_REPLY_BYTES,
): Promise<string> {
  const {
    max_count,
    skip = 0,
    range,
    paths,
    author,
    text,
    code,
    start_timestamp,
    end_timestamp,
  } = query;
  const filters = [
    author && `--author=${author}`,
    text && `--grep=${text}`,
    // In one piece, it could be read as a run of short options.
    ...(code ? ['-S', code] : []),
    start_timestamp && `--since=${toGitDate(start_timestamp, 'start')}`,
    end_timestamp && `--until=${toGitDate(end_timestamp, 'end')}`,
  ].filter((flag): flag is string => Boolean(flag));
  const flags = [
    '-z',
    COMMIT_FORMAT,
    ...INERT_DIFF,
    '--fixed-strings',
    '--regexp-ignore-case',
    `--max-count=${max_count + 1}`,
    `--skip=${skip}`,
  ];
  const args = [
    'log',
    ...flags,
    ...filters,
    ...(range ? [range] : []),
    '--',
    ...repository.pathspecs(paths),
  ];
  const outcome = await repository.read(args, { maxBytes, mayFail: true });
  if (outcome.stderr.includes('does not have any commits yet')) return 'No commits yet.';
  if (outcome.status !== 0) throw failure('log', outcome);

  const records = outcome.text.split('\0');
  const whole = fitting(records.slice(0, -1).slice(0, max_count), maxBytes);
  const commits = whole.length === 0 && outcome.isCut ? [`${records[0]}…`] : whole;
  const hasMore = outcome.isCut || records.length - 1 > commits.length;
  const body =
    commits.map((commit) => commit.trimEnd()).join('\n\n') || (hasMore ? '' : 'No commits match.');
  return withNotes(
    body,
    ambiguityIn(outcome),
    hasMore && `There is more. Go on with skip ${skip + commits.length}.`,
  );
}
