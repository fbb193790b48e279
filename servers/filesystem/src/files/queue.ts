import pLimit from 'p-limit';

const oneAtATime = pLimit(1);

/**
 * Changes happen one at a time, in the order they came. A lock for each file would not do: links
 * give a file many names, and moving a folder changes what all the names under it mean.
 */
export function inTurn<Result>(
  signal: AbortSignal,
  change: () => Result | Promise<Result>,
): Promise<Result> {
  return oneAtATime(() => {
    signal.throwIfAborted();
    return change();
  });
}
