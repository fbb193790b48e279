import { ErrorCode, ProtocolError, quote } from '../jsonrpc/errors.ts';
import type { CallToolResult } from '../schema/tools.ts';

/** A failure that the model should read. Say what went wrong and how to put the call right. */
export class ToolError extends Error {
  override readonly name = 'ToolError';
}

/** The client cannot be asked a question, or gave no usable answer. */
export class AskError extends ProtocolError {
  override readonly name = 'AskError';
}

/** Each era has its own code for this. */
export class ResourceNotFound extends ProtocolError {
  constructor(uri: string) {
    super(ErrorCode.invalidParams, `Resource not found: ${quote(uri)}`, { uri });
  }
}

export function invalidParams(reason: string): ProtocolError {
  return new ProtocolError(ErrorCode.invalidParams, reason);
}

export function failedCall(message: string): CallToolResult {
  return { content: [{ type: 'text', text: message }], isError: true };
}
