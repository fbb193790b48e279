import { randomUUID } from 'node:crypto';
import type { ChangeRelay } from '@tenon-mcp/protocol';
import type { Change } from '@tenon-mcp/protocol/schema';
import type { Connection } from './connection.ts';

const MAX_UNSENT = 10_000;

/** Changes, on one channel that every instance publishes to and hears. */
export class RedisChangeRelay implements ChangeRelay {
  readonly #id = randomUUID();
  readonly #commands: Connection;
  readonly #channel: string;
  /** Kept while Redis is away, each once. */
  readonly #unsent = new Set<string>();
  #hear: ((change: Change) => void) | undefined;
  #missed: (() => void) | undefined;

  constructor(commands: Connection, prefix: string) {
    this.#commands = commands;
    this.#channel = `${prefix}changes`;
    commands.on('ready', () => {
      const messages = [...this.#unsent];
      this.#unsent.clear();
      for (const message of messages) this.#send(message);
    });
  }

  /** `subscriber` is used for nothing else. */
  async start(subscriber: Connection): Promise<void> {
    await subscriber.subscribe(this.#channel, (message) => {
      const { from, change } = JSON.parse(message) as { from: string; change: Change };
      if (from !== this.#id) this.#hear?.(change);
    });
    subscriber.on('ready', () => this.#missed?.());
  }

  publish(change: Change): void {
    this.#send(JSON.stringify({ from: this.#id, change }));
  }

  listen(hear: (change: Change) => void, missed: () => void): void {
    this.#hear = hear;
    this.#missed = missed;
  }

  #send(message: string): void {
    this.#commands.publish(this.#channel, message).catch(() => {
      if (this.#unsent.size < MAX_UNSENT) this.#unsent.add(message);
    });
  }
}
