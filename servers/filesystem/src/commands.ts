import { parse } from 'node:path';
import { ToolError } from '@tenon-mcp/protocol';
import { type History, type HistoryCommands, Timeline } from '@tenon-mcp/protocol/history';
import { Directories } from '@tenon-mcp/protocol/roots';
import { perform } from './changes/perform.ts';
import { ShownFiles } from './changes/shown.ts';
import { KIND, type Steps } from './changes/steps.ts';
import { isVisible, planUndo } from './changes/undo.ts';
import { reasonFor } from './sandbox/errors.ts';
import { Sandbox } from './sandbox/sandbox.ts';

/** `--list-changes` and `--undo`. The user needs nobody's consent, and with no directories sees all. */
export function historyCommands(directories: string[]): HistoryCommands {
  const sandboxOn = (tops: string[]): Sandbox =>
    new Sandbox({
      ...new Directories(tops).scope([]),
      deny: [],
      hidden: [],
      unprotect: ['**'],
      allowGitWrites: true,
    });
  return {
    list(history, offset): string {
      const sandbox = sandboxOn(directories);
      return new Timeline<Steps>(history, KIND).list(
        (change) => directories.length === 0 || isVisible(sandbox, change),
        offset,
      );
    },
    undo(history, id, force): Promise<string> {
      const work = {
        sandbox: sandboxOn(directories.length > 0 ? directories : rootsOf(history, id)),
        shown: new ShownFiles(),
        timeline: new Timeline<Steps>(history, KIND),
        signal: new AbortController().signal,
        principal: undefined,
      };
      const consent = { canAsk: false, isPermanent: force };
      return perform(planUndo, { input: { id, force }, consent }, work).catch((error) => {
        throw new ToolError(reasonFor(error).replace('confirm: true', '--force'));
      });
    },
  };
}

/** The file systems, or on Windows the drives, that a change was made on. */
function rootsOf(history: History, id: number): string[] {
  for (const change of history.changes(KIND)) {
    if (change.id === id) return change.paths.map((path) => parse(path).root);
  }
  return [];
}
