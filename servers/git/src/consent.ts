import type { Ask } from '@tenon-mcp/protocol';
import { ConsentNeeded, Credentials } from './credentials/credentials.ts';
import type { GitContext } from './define.ts';
import type { Repository } from './repository/repository.ts';

/**
 * Does a handler's work in its `prepare`, where the user can be asked. If `work` requires consent, they
 * are asked outside the repository's turn and `work` starts again, so it must change nothing before that.
 * A look in `prepare` and a change in `run` would take two turns, and let a later call in between.
 */
export async function withConsent<Result>(
  context: GitContext & { ask: Ask },
  kind: 'read' | 'change',
  path: string | undefined,
  work: (repository: Repository, credentials: Credentials) => Promise<Result>,
): Promise<Result> {
  let credentials: Credentials | undefined;
  const attempt = (): Promise<Result> =>
    context[kind](path, (repository) => {
      credentials ??= new Credentials(repository, context.unprotect);
      return work(repository, credentials);
    });
  try {
    return await attempt();
  } catch (error) {
    if (!(error instanceof ConsentNeeded)) throw error;
    await error.ask(context.ask);
    return attempt();
  }
}

/** The `run` that goes with it. */
export function asPrepared<Result>(result: Result): Result {
  return result;
}
