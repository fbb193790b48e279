import {
  MAX_TICKETS,
  TICKET_LIFETIME_MS,
  type Ticket,
  type TicketStore,
} from '@tenon-mcp/protocol';
import { type Connection, replyTo } from './connection.ts';

/**
 * Each principal's open tickets are a sorted set, oldest first. Redeeming removes one, so a Redis
 * that has lost its data refuses an answer and never takes it twice.
 */
export class RedisTicketStore implements TicketStore {
  readonly #commands: Connection;
  readonly #prefix: string;

  constructor(commands: Connection, prefix: string) {
    this.#commands = commands;
    this.#prefix = prefix;
  }

  async issue({ id, principal, issuedAt }: Ticket): Promise<void> {
    const key = this.#key(principal);
    const issuing = this.#commands
      .multi()
      .zAdd(key, { score: issuedAt, value: id })
      .zRemRangeByRank(key, 0, -MAX_TICKETS - 1)
      .pExpire(key, TICKET_LIFETIME_MS);
    await replyTo(issuing.exec());
  }

  async redeem({ id, principal }: Ticket): Promise<boolean> {
    return (await replyTo(this.#commands.zRem(this.#key(principal), id))) === 1;
  }

  #key(principal = ''): string {
    return `${this.#prefix}tickets:${principal}`;
  }
}
