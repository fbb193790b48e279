import { join } from 'node:path';
import { lstatIfPresent } from '@tenon-mcp/protocol/roots';
import { listed, shown } from '../reply.ts';
import { GitError } from './git.ts';
import type { Repository } from './repository.ts';

const LIST_LENGTH = 20_000;
/** Few enough for any system's command line. */
const PATHS_AT_ONCE = 100;

export function namesIn({ text }: { text: string }): string[] {
  return text.split('\0').filter(Boolean);
}

/**
 * Refuses if a file that git does not track stands where it is about to write. Git would overwrite an
 * ignored one, such as `.env`, without a word. `comparison` makes `git diff` name what it will write.
 */
export async function protectUntracked(
  repository: Repository,
  comparison: string[],
): Promise<void> {
  const args = [
    'diff',
    '--name-only',
    '-z',
    '--no-renames',
    '--ignore-submodules',
    ...comparison,
    '--',
  ];
  const written = namesIn(await repository.readFiles(args, { mayFail: true }));
  const statsOf = (path: string): ReturnType<typeof lstatIfPresent> =>
    lstatIfPresent(join(repository.location.top, path));
  const folders = new Set(
    written.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))),
  );
  const taken = [
    ...written.filter(statsOf),
    ...[...folders].filter((path) => statsOf(path)?.isDirectory() === false),
  ];
  for (let start = 0; start < taken.length; start += PATHS_AT_ONCE) {
    const pathspecs = taken.slice(start, start + PATHS_AT_ONCE).map((path) => `:(literal)${path}`);
    refuse(
      'untracked or ignored files',
      namesIn(await repository.read(['ls-files', '--others', '-z', '--', ...pathspecs])),
    );
  }
}

/** A stash neither saves nor spares the edits of a file that is marked `--assume-unchanged`. */
export async function protectAssumedUnchanged(repository: Repository): Promise<void> {
  const entries = namesIn(
    await repository.read(['ls-files', '-v', '--stage', '-z'], { maxBytes: Infinity }),
  );
  const edited: string[] = [];
  for (const entry of entries.filter((one) => one.startsWith('h 100'))) {
    const path = entry.slice(entry.indexOf('\t') + 1);
    const { text } = await repository.change(['hash-object', '--', path], { mayFail: true });
    if (text && !entry.includes(text.trim())) edited.push(path);
  }
  refuse('edited files that are marked assume-unchanged', edited);
}

function refuse(kind: string, paths: string[]): void {
  if (paths.length === 0) return;
  throw new GitError(
    `This would overwrite ${kind}. Move them first:\n${listed(paths.map(shown), LIST_LENGTH)}`,
  );
}
