import { setMaxListeners } from 'node:events';
import { Client } from './client.ts';
import { Connection } from './connection.ts';
import { HttpTransport, type UrlTarget } from './http.ts';
import { negotiate } from './negotiate.ts';
import type { ClientOptions } from './options.ts';
import { type CommandTarget, ProcessTransport } from './process.ts';
import type { OpenTransport } from './transport.ts';
import { linked } from './waiting.ts';

export type Target = CommandTarget | UrlTarget | OpenTransport;

/** Starts a server or reaches one, and finds its revision. If that fails, nothing is left running. */
export async function connect(target: Target, options: ClientOptions = {}): Promise<Client> {
  const open: OpenTransport = (events, maxBytes) => {
    if (typeof target === 'function') return target(events, maxBytes);
    return 'url' in target
      ? new HttpTransport(target, events, maxBytes)
      : new ProcessTransport(target, events, maxBytes);
  };
  let connection: Connection | undefined;
  try {
    const era = await linked([options.signal], (wanted) =>
      negotiate(() => {
        wanted.throwIfAborted();
        connection = new Connection(open, options);
        setMaxListeners(0, connection.ended);
        return connection;
      }),
    );
    return new Client(era);
  } catch (error) {
    await connection?.close();
    throw error;
  }
}
