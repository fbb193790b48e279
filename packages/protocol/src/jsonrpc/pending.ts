import { ProtocolError } from './errors.ts';
import {
  type JsonObject,
  notification,
  type RequestId,
  type Response,
  type Send,
} from './messages.ts';

interface Waiter {
  resolve(result: JsonObject): void;
  reject(error: unknown): void;
}

export interface PendingOptions {
  send: Send;
  timeoutMs: number;
  signal?: AbortSignal;
}

/** The requests that we have sent and that await their responses. */
export class PendingRequests {
  readonly #waiters = new Map<RequestId | null | undefined, Waiter>();
  #nextId = 1;
  #closedBy: Error | undefined;

  /** Giving up, by signal or time-out, tells the peer to stop. */
  async request(
    method: string,
    params: JsonObject | undefined,
    { send, timeoutMs, signal }: PendingOptions,
  ): Promise<JsonObject> {
    if (this.#closedBy) throw this.#closedBy;
    signal?.throwIfAborted();
    const id = this.#nextId++;
    const giveUp = (reason: unknown): void => {
      this.#waiters.get(id)?.reject(reason);
      send(notification('notifications/cancelled', { requestId: id }));
    };
    const onAbort = (): void => giveUp(signal?.reason);
    const timer = setTimeout(() => {
      giveUp(new Error(`No answer to ${method} within ${timeoutMs / 1000} s.`));
    }, timeoutMs);
    signal?.addEventListener('abort', onAbort);
    try {
      return await new Promise((resolve, reject) => {
        this.#waiters.set(id, { resolve, reject });
        send({ jsonrpc: '2.0', id, method, ...(params && { params }) });
      });
    } finally {
      this.#waiters.delete(id);
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
    }
  }

  settle(response: Response): void {
    const waiter = this.#waiters.get(response.id);
    if ('error' in response) {
      const { code, message, data } = response.error;
      waiter?.reject(new ProtocolError(code, message, data));
    } else {
      waiter?.resolve(response.result);
    }
  }

  /** Fails what is waiting, and whatever is asked later. */
  close(reason: Error): void {
    this.#closedBy ??= reason;
    for (const waiter of this.#waiters.values()) waiter.reject(reason);
  }
}
