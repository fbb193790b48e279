import type { WireEntry } from './api.ts';

const MAX_ENTRIES = 1000;
const MAX_JSON_LENGTH = 20_000;

/** The latest messages of all servers, each response with the time since its request. */
export class WireLog {
  readonly entries: WireEntry[] = [];
  readonly #requests = new Map<string, { method: string; at: number }>();

  add(server: string, direction: WireEntry['direction'], message: unknown): WireEntry {
    const { id, method, error } = Object(message) as Record<string, unknown>;
    const isCall = typeof method === 'string';
    const key = JSON.stringify([server, (direction === 'sent') === isCall, id]);
    const request = isCall ? undefined : this.#requests.get(key);
    this.#requests.delete(key);
    if (isCall && id !== undefined) this.#requests.set(key, { method, at: performance.now() });
    const [oldest] = this.#requests.keys();
    if (oldest && this.#requests.size > MAX_ENTRIES) this.#requests.delete(oldest);
    const json = JSON.stringify(message, null, 2) ?? '';
    const entry: WireEntry = {
      server,
      direction,
      label: (isCall ? method : `${request?.method ?? ''} ${error ? 'error' : 'result'}`).slice(
        0,
        100,
      ),
      json:
        json.length > MAX_JSON_LENGTH
          ? `${json.slice(0, MAX_JSON_LENGTH)}\n… ${json.length} characters in all`
          : json,
      time: Date.now(),
      ms: request && performance.now() - request.at,
      isError: error !== undefined,
    };
    if (this.entries.push(entry) > MAX_ENTRIES) this.entries.shift();
    return entry;
  }
}
