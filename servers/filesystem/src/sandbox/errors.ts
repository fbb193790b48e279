import { ToolError } from '@tenon-mcp/protocol';
import { FileError } from '@tenon-mcp/protocol/roots';

export class NotFound extends FileError {
  constructor(path: string) {
    super(`No such file or directory: ${path}`);
  }
}

/** The words for one of our errors or the system's; nothing for a fault in this program. */
export function explain(error: unknown): string | undefined {
  if (error instanceof FileError || error instanceof ToolError) return error.message;
  if (!(error instanceof Error && 'syscall' in error)) return undefined;
  return error.message.replaceAll(/\/proc\/self\/fd\/\d+\//g, '');
}

/** For work that goes on when one file fails. A fault in this program is thrown again. */
export function reasonFor(error: unknown): string {
  const reason = explain(error);
  if (reason === undefined) throw error;
  return reason;
}
