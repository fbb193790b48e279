import { wordsOf } from './git.ts';
import { reportMerging } from './merge.ts';
import type { Repository } from './repository.ts';
import { protectAssumedUnchanged, protectUntracked } from './untracked.ts';

export async function pushStash(
  repository: Repository,
  message?: string,
  includesUntracked?: boolean,
): Promise<string> {
  repository.checkNothingUnfinished();
  await Promise.all([
    protectUntracked(repository, ['--diff-filter=D', 'HEAD']),
    protectAssumedUnchanged(repository),
  ]);
  const flags = [
    message ? `--message=${message}` : [],
    includesUntracked ? '--include-untracked' : [],
  ].flat();
  return wordsOf(await repository.change(['stash', 'push', ...flags]));
}

export async function applyStash(
  repository: Repository,
  entry: string,
  action: 'pop' | 'apply',
): Promise<string> {
  // A rebase survives the reset below, and its stops are a usual place to bring work back.
  if (repository.unfinished !== 'rebase') repository.checkNothingUnfinished();
  await protectUntracked(repository, ['--diff-filter=d', `${entry}^`, entry]);
  const [base, staged] = await repository.resolve(`${entry}^1^{tree}`, `${entry}^2^{tree}`);
  const hasStaged = base !== staged;
  // With `--index`, git resets the index first, even if it then fails.
  const isIndexFree =
    hasStaged && (await repository.read(['diff', '--cached', '--name-only'])).text === '';
  let outcome = isIndexFree
    ? await repository.change(['stash', action, '--index', entry], { mayFail: true })
    : undefined;
  let isDropped = action === 'pop';
  if (!outcome || outcome.stderr.includes('without --index')) {
    // The files can still come back, and the stash stays, for what it had staged.
    isDropped &&= !hasStaged;
    outcome = await repository.change(['stash', isDropped ? 'pop' : 'apply', entry], {
      mayFail: true,
    });
  }
  if (outcome.status === 0)
    return `Applied ${entry}, which is ${isDropped ? 'now dropped' : 'kept'}.`;
  return reportMerging(repository, 'stash', outcome, `Edit each, then git_add. ${entry} is kept.`);
}
