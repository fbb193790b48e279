import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lstatIfPresent } from '@tenon-mcp/protocol/roots';

/** Another git, which took the lock only just now, moves on within this time. */
const SETTLE_MS = 500;

/**
 * Call it before git starts. The function that it returns removes the `index.lock` of a git that was
 * killed by force, as it always is on Windows.
 */
export function staleLockRemover(gitDirectory: string): () => Promise<void> {
  const file = join(gitDirectory, 'index.lock');
  const identify = (): string | undefined => {
    const stats = lstatIfPresent(file);
    return stats && `${stats.ino} ${stats.birthtimeMs}`;
  };
  const before = identify();
  return async (): Promise<void> => {
    const left = identify();
    if (!left || left === before) return;
    await sleep(SETTLE_MS);
    if (identify() === left) rmSync(file, { force: true });
  };
}
