import { mask } from '../jsonrpc/errors.ts';
import {
  errorResponse,
  type JsonObject,
  type RequestId,
  type Response,
} from '../jsonrpc/messages.ts';
import { invalidParams, ToolError } from './errors.ts';
import type { Exchange } from './exchange.ts';

/** Turns the outcome of a request into its response. An aborted request gets none. */
export async function respond(
  id: RequestId,
  exchange: Exchange,
  work: () => Promise<JsonObject>,
): Promise<Response | undefined> {
  try {
    if (exchange.aborted) return undefined;
    const result = await work();
    return exchange.aborted ? undefined : { jsonrpc: '2.0', id, result };
  } catch (error) {
    if (exchange.aborted) return undefined;
    // Only tools have failed results. From any other handler, a ToolError is a JSON-RPC error.
    return errorResponse(
      id,
      error instanceof ToolError ? invalidParams(error.message) : mask(error),
    );
  } finally {
    exchange.finish();
  }
}
