import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { lstatIfPresent } from '@tenon-mcp/protocol/roots';
import { listed, shown } from '../reply.ts';
import { failure, GitError, type Outcome, wordsOf } from './git.ts';
import type { Repository } from './repository.ts';
import { conflictsIn, readStatus } from './status.ts';

const LIST_LENGTH = 20_000;
const NOBODY = {
  GIT_AUTHOR_NAME: 'git stash',
  GIT_AUTHOR_EMAIL: 'git@stash',
  GIT_COMMITTER_NAME: 'git stash',
  GIT_COMMITTER_EMAIL: 'git@stash',
};

/** Git's words for a success, the conflicts of a stop, or else the failure. */
export async function reportMerging(
  repository: Repository,
  command: string,
  outcome: Outcome,
  next: string,
): Promise<string> {
  if (outcome.status === 0) return wordsOf(outcome);
  const conflicts = /^CONFLICT/m.test(outcome.text)
    ? conflictsIn(await readStatus(repository, [], 'no'))
    : [];
  if (conflicts.length === 0) throw failure(command, outcome);
  return `The ${command} stopped at conflicts:\n${listed(conflicts, LIST_LENGTH)}\n${next}`;
}

export async function mergeIn(
  repository: Repository,
  revision: string,
  flags: string[],
): Promise<string> {
  await protectIgnoredFiles(repository, `HEAD...${revision}`);
  const args = [
    'merge',
    '--no-edit',
    '--no-autostash',
    '--no-overwrite-ignore',
    ...flags,
    revision,
  ];
  const outcome = await repository.change(args, { mayFail: true });
  return reportMerging(
    repository,
    'merge',
    outcome,
    'Edit each, then git_add and git_commit. Or call git_merge with abort.',
  );
}

/** A merge overwrites an ignored file, such as `.env`, without a word. */
export async function protectIgnoredFiles(repository: Repository, range: string): Promise<void> {
  const args = ['diff', '--name-only', '-z', '--no-renames', '--diff-filter=A', range, '--'];
  const added = (await repository.read(args, { mayFail: true })).text.split('\0').filter(Boolean);
  const statsOf = (path: string): ReturnType<typeof lstatIfPresent> =>
    lstatIfPresent(join(repository.location.top, path));
  const folders = new Set(
    added.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))),
  );
  const inTheWay = [
    ...added.filter(statsOf),
    ...[...folders].filter((path) => statsOf(path)?.isDirectory() === false),
  ];
  if (inTheWay.length === 0) return;
  const { text } = await repository.read(['check-ignore', '-z', '--stdin'], {
    input: inTheWay.map((path) => `./${path}\0`).join(''),
    mayFail: true,
  });
  const ignored = text
    .split('\0')
    .filter(Boolean)
    .map((path) => shown(path.slice(2)));
  if (ignored.length > 0)
    throw new GitError(
      `This would overwrite ignored files. Move them first:\n${listed(ignored, LIST_LENGTH)}`,
    );
}

export async function abortMerge(repository: Repository): Promise<string> {
  if (repository.unfinished !== 'merge') throw new GitError('No merge is in progress.');
  const tree = await snapshot(repository);
  const [asMerged] = await repository.resolve('AUTO_MERGE');
  const hasWork = tree !== asMerged;
  if (hasWork) await keepInStash(repository, tree);
  await repository.change(['merge', '--abort']);
  return `Merge aborted.${hasWork ? ' The files as they stood, with any edits, are kept as stash@{0}.' : ''}`;
}

/** The tracked files as a tree. `git stash` cannot take one while there are conflicts. */
async function snapshot(repository: Repository): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'tenon-git-'));
  try {
    const environment = { GIT_INDEX_FILE: join(folder, 'index') };
    copyFileSync(join(repository.location.gitDirectory, 'index'), environment.GIT_INDEX_FILE);
    await repository.change(['add', '--update'], { environment });
    return (await repository.change(['write-tree'], { environment })).text.trim();
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function keepInStash(repository: Repository, tree: string): Promise<void> {
  const message = 'Before the merge was aborted';
  const commit = async (...args: string[]): Promise<string> => {
    const made = await repository.change(
      ['commit-tree', '--no-gpg-sign', '-m', message, '-p', 'HEAD', ...args],
      { environment: NOBODY },
    );
    return made.text.trim();
  };
  const entry = await commit('-p', await commit('HEAD^{tree}'), tree);
  await repository.change(['stash', 'store', '-m', message, entry], { environment: NOBODY });
}
