import type { ChangeRelay, TaskStore } from '@tenon-mcp/protocol';
import { RedisChangeRelay } from './change-relay.ts';
import { type Connection, openConnection, replyTo } from './connection.ts';
import { RedisTaskStore } from './task-store.ts';

const MIN_LEASE_MS = 2000;

export interface RedisOptions {
  /** Such as `redis://127.0.0.1:6379`, or `rediss://user:password@host` for TLS. */
  url: string;
  /** The instances of one server share a name, which sets their keys apart from those of others. */
  name: string;
  /** An instance that is silent this long counts as dead, and its tasks fail. The default is 10 s. */
  leaseMs?: number;
}

/** Options of `createServer`. */
export interface SharedState {
  changeRelay: ChangeRelay;
  taskStore: TaskStore;
  close(): Promise<void>;
}

export async function connectRedis({
  url,
  name,
  leaseMs = 10_000,
}: RedisOptions): Promise<SharedState> {
  if (!Number.isInteger(leaseMs) || leaseMs < MIN_LEASE_MS) {
    throw new TypeError(`leaseMs must be a whole number, and at least ${MIN_LEASE_MS}.`);
  }
  // The number is the version of what is stored.
  const prefix = `tenon:1:${encodeURIComponent(name)}:`;
  const opened: Connection[] = [];
  const open = async (): Promise<Connection> => {
    const connection = await openConnection(url);
    opened.push(connection);
    return connection;
  };
  const destroy = (): void => {
    for (const connection of opened) if (connection.isOpen) connection.destroy();
  };
  try {
    const commands = await open();
    const changeRelay = new RedisChangeRelay(commands, prefix);
    const taskStore = new RedisTaskStore(commands, prefix, leaseMs);
    await changeRelay.start(await open());
    void taskStore.attend(await open());
    // Its reply comes after those to the last changes.
    const close = (): Promise<void> => replyTo(commands.ping()).then(destroy, destroy);
    return { changeRelay, taskStore, close };
  } catch (error) {
    destroy();
    // Not as a cause: the error of a malformed URL holds the password.
    throw new Error(`Could not connect to Redis: ${(error as Error).message}`);
  }
}
