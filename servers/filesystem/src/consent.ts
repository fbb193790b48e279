// Steps for `prepare`, which put protected files to the user. They only gather consent: the work
// itself checks again, and is where a refusal or an invalid path is reported.

import type { Ask } from '@tenon-mcp/protocol';
import type { ProtectedUse } from '@tenon-mcp/protocol/roots';
import type { Work } from './define.ts';
import { usesToRead } from './files/protected.ts';
import { inTurn } from './files/queue.ts';
import { reasonFor } from './sandbox/errors.ts';

type Prepare<Input> = (input: Input, context: Work & { ask: Ask }) => Promise<Input>;

export function askBeforeReading<Input>(pathsOf: (input: Input) => string[]): Prepare<Input> {
  return async (input, { ask, sandbox }) => {
    if (!ask.can('elicitation')) return input;
    const uses = pathsOf(input).flatMap((path) => {
      try {
        return usesToRead(sandbox, sandbox.resolve(path, 'read'));
      } catch (error) {
        return noUses(error);
      }
    });
    await sandbox.protection.ask(ask, uses);
    return input;
  };
}

/** Every change takes this step, in turn, so that only one that waits for the user is overtaken. */
export function askBeforeChanging<Input>(
  usesOf: (input: Input, context: Work) => ProtectedUse[] | Promise<ProtectedUse[]>,
): Prepare<Input> {
  return async (input, context) => {
    const { ask, sandbox, signal } = context;
    if (!ask.can('elicitation')) return input;
    await sandbox.protection.ask(
      ask,
      await inTurn(signal, () => usesOf(input, context)).catch(noUses),
    );
    return input;
  };
}

function noUses(error: unknown): ProtectedUse[] {
  reasonFor(error);
  return [];
}
