import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { lstatIfPresent } from '@tenon-mcp/protocol/roots';
import type { Repository } from './repository.ts';

const MARKS = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply/applying': 'git am',
  'rebase-apply': 'rebase',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

/** The operation that git has begun and not finished. */
export async function unfinishedIn(repository: Repository): Promise<string | undefined> {
  const { gitDirectory, commonDirectory } = repository.location;
  const has = (name: string): boolean => Boolean(lstatIfPresent(join(gitDirectory, name)));
  const marked = Object.entries(MARKS).find(([name]) => has(name));
  if (marked) return marked[1];
  // Between two commits of a series, only its list is left.
  if (has('sequencer/todo')) {
    const todo = readFileSync(join(gitDirectory, 'sequencer', 'todo'), 'latin1');
    return todo.startsWith('revert') ? 'revert' : 'cherry-pick';
  }
  // Under reftable this is no folder, and the last two marks are refs that have no file.
  if (lstatIfPresent(join(commonDirectory, 'refs', 'heads'))?.isDirectory()) return undefined;
  const [picked, reverted] = await repository.resolve('CHERRY_PICK_HEAD', 'REVERT_HEAD');
  return picked ? 'cherry-pick' : reverted && 'revert';
}
