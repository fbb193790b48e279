import { ProtocolError } from '../jsonrpc/errors.ts';
import { type Call, CallContext, type Context } from './context.ts';
import type { Job } from './definitions/handler.ts';
import { ToolError } from './errors.ts';
import { Interview, type Respondent, Unanswered } from './questions.ts';
import type { Server } from './server.ts';

/** One attempt at a request, with the answers that have come so far. */
export interface Round<Shared> {
  server: Server<Shared>;
  call: Call;
  respondent: Respondent;
}

/** Runs the server's `prepare`, then the job's steps. Throws `Unanswered` if they need answers. */
export async function perform<Output, Shared>(
  { server, call, respondent }: Round<Shared>,
  job: Job<Output, Shared>,
): Promise<Output> {
  const { prepare, explainError } = server.options;
  const newContext = (): Context => new CallContext(call, server.changes);
  try {
    let shared = undefined as Shared;
    let prepared: unknown;
    if (prepare || job.prepare) {
      const ask = new Interview(respondent);
      const asking = Object.assign(newContext(), { ask });
      if (prepare) shared = checkPlain(await ask.conduct(() => prepare(asking)));
      prepared = await ask.conduct(() => job.prepare?.(Object.assign(asking, shared)));
    }
    if (call.exchange.aborted) throw call.exchange.signal.reason;
    return await job.run(prepared, Object.assign(newContext(), shared));
  } catch (error) {
    const isOurs = [Unanswered, ProtocolError, ToolError].some((kind) => error instanceof kind);
    const explanation = isOurs ? undefined : explainError?.(error);
    throw explanation === undefined ? error : new ToolError(explanation);
  }
}

/** Only own members join the context, so an instance would arrive without its methods. */
function checkPlain<Shared>(shared: Shared): Shared {
  if ([Object.prototype, null].includes(Object.getPrototypeOf(shared ?? {}))) return shared;
  throw new TypeError("A server's prepare must return a plain object, such as { database }.");
}
