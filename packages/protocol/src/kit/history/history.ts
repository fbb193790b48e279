import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../../roots/errors.ts';
import { acquireLock, LockTimeout } from '../lock.ts';
import { CannotRecord, type Change } from './change.ts';
import { asObstacle, FORMAT_VERSION, Recording, readEntry, removeEntry } from './entry.ts';

/** What an entry takes on the disk besides its payload. */
const ENTRY_BYTES = 12 * 1024;
/** A sweep makes this much room, so that the next change does not need another. */
const SWEEP_SLACK = 0.05;
/** An entry that has had no description for this long was left by a kill. */
const ABANDONED_MS = 60 * 60_000;
const LEDGER_CHARS = 100;

/** Plain data, so that it can be handed to a child process. */
export interface HistorySettings {
  /** A real, absolute path. */
  directory: string;
  maxAgeMs: number;
  maxBytes: number;
}

export interface BeginOptions {
  /** How much of the payload needs free disk, where the rest is only moved. */
  copiedBytes?: number;
  /** An undo must name the change that it reverses, or making room could remove that. */
  undoes?: number;
}

/** Spares each change a look at all entries. Only `next` must be exact; a sweep corrects the rest. */
interface Ledger {
  next: number;
  bytes: number;
  /** The time of the oldest entry. */
  oldest: number;
}

/**
 * The changes of all of a user's servers. It knows entries, their order and their expiry; each
 * server knows how to describe and reverse its own.
 *
 * @example
 * const recording = await history.begin<MyData>(old.length, signal);
 * writeFileSync(join(recording.folder, 'old'), old, { mode: 0o600 });
 * recording.save({ kind: 'notes', principal, paths: [path], effect: 'Replaced a note', data });
 * await recording.sync('old');
 * replaceTheNote();
 * recording.commit();
 */
export class History {
  readonly settings: HistorySettings;
  readonly #root: string;

  constructor(settings: HistorySettings) {
    this.settings = settings;
    this.#root = join(settings.directory, `v${FORMAT_VERSION}`);
  }

  /** Why a change whose payload takes `bytes` cannot be recorded, where that is known beforehand. */
  obstacle(bytes: number, copiedBytes: number = bytes): string | undefined {
    const { maxBytes } = this.settings;
    if (bytes + ENTRY_BYTES > maxBytes) {
      return `it needs ${mib(bytes)}, and the history holds ${mib(maxBytes)} (--history-max-size)`;
    }
    try {
      this.#create();
      accessSync(this.#root, constants.W_OK);
      const { bavail, bsize } = statfsSync(this.#root);
      return bavail * bsize < copiedBytes + ENTRY_BYTES ? "the history's disk is full" : undefined;
    } catch (error) {
      return (asObstacle(error) as Error).message;
    }
  }

  /**
   * Makes room for a payload of `bytes`, and takes the next id. Hold the lock on what changes first,
   * so that ids are in the order of the changes.
   */
  async begin<Data>(
    bytes: number,
    signal: AbortSignal,
    { copiedBytes = bytes, undoes }: BeginOptions = {},
  ): Promise<Recording<Data>> {
    const obstacle = this.obstacle(bytes, copiedBytes);
    if (obstacle) throw new CannotRecord(obstacle);
    const { maxAgeMs, maxBytes } = this.settings;
    const room = bytes + ENTRY_BYTES;
    try {
      using _lock = await acquireLock(`history:${this.#root}`, signal);
      let ledger = this.#readLedger();
      const isOverdue = (ledger?.oldest ?? 0) < Date.now() - maxAgeMs * (1 + SWEEP_SLACK / 10);
      if (!ledger || isOverdue || ledger.bytes + room > maxBytes) {
        ledger = await this.#sweep(maxBytes * (1 - SWEEP_SLACK) - room, ledger, undoes);
      }
      let id = ledger.next;
      // After a power cut, the ledger may be behind.
      while (existsSync(this.#folderOf(id))) id++;
      this.#writeLedger({ ...ledger, next: id + 1, bytes: ledger.bytes + room });
      mkdirSync(this.#folderOf(id), 0o700);
      return new Recording(id, this.#folderOf(id), room);
    } catch (error) {
      throw error instanceof LockTimeout
        ? new CannotRecord('the history is busy')
        : asObstacle(error);
    }
  }

  /** The changes of one kind, newest first. Each is read only when it is reached. */
  *changes<Data>(kind: string): Generator<Change<Data>> {
    const undoneBy = new Map<number, number>();
    const earliest = Date.now() - this.settings.maxAgeMs;
    for (const id of this.#ids()) {
      const change = readEntry<Data>(id, this.#folderOf(id));
      if (change?.kind !== kind || change.time < earliest) continue;
      const stands = !undoneBy.has(id) && !change.isPending;
      if (stands && change.undoes && !undoneBy.has(change.undoes)) undoneBy.set(change.undoes, id);
      yield { ...change, undoneBy: undoneBy.get(id) };
    }
  }

  /** For a pending change that turns out never to have taken effect. */
  forget({ folder }: Change<unknown>): Promise<void> {
    return removeEntry(folder);
  }

  /** Removes every entry, and gives their number. Ids are never used again. */
  async clear(signal: AbortSignal): Promise<number> {
    if (!existsSync(this.#root)) return 0;
    using _lock = await acquireLock(`history:${this.#root}`, signal);
    const ids = this.#ids();
    const next = Math.max(this.#readLedger()?.next ?? 1, (ids[0] ?? 0) + 1);
    for (const id of ids) await removeEntry(this.#folderOf(id));
    this.#writeLedger({ next, bytes: 0, oldest: Date.now() });
    return ids.length;
  }

  /** Removes what has expired, and then the oldest until the rest takes at most `keptBytes`. */
  async #sweep(keptBytes: number, before: Ledger | undefined, spared?: number): Promise<Ledger> {
    const now = Date.now();
    const ids = this.#ids();
    const ledger = { next: Math.max(before?.next ?? 1, (ids[0] ?? 0) + 1), bytes: 0, oldest: now };
    let isFull = false;
    for (const id of ids) {
      const folder = this.#folderOf(id);
      const entry = readEntry(id, folder);
      if (!entry) {
        const touched = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? now;
        if (touched < now - ABANDONED_MS) await removeEntry(folder);
        continue;
      }
      isFull ||= ledger.bytes + entry.bytes > keptBytes;
      // Another server may be moving the user's only copy into a pending entry.
      const isInUse = id === spared || (entry.isPending && entry.time > now - ABANDONED_MS);
      if (!isInUse && (isFull || entry.time < now - this.settings.maxAgeMs)) {
        await removeEntry(folder);
      } else {
        ledger.bytes += entry.bytes;
        ledger.oldest = entry.time;
      }
    }
    return ledger;
  }

  #create(): void {
    if (!mkdirSync(this.#root, { recursive: true, mode: 0o700 })) return;
    // The history may lie in a repository, such as one of dotfiles.
    writeFileSync(join(this.#root, '.gitignore'), '*\n', { mode: 0o600 });
  }

  #ids(): number[] {
    try {
      const names = readdirSync(this.#root).filter((name) => /^\d+$/.test(name));
      return names.map(Number).sort((a, b) => b - a);
    } catch (error) {
      if (hasCode(error, 'ENOENT', 'ENOTDIR')) return [];
      throw error;
    }
  }

  #folderOf(id: number): string {
    return join(this.#root, String(id));
  }

  #readLedger(): Ledger | undefined {
    try {
      return JSON.parse(readFileSync(join(this.#root, 'ledger.json'), 'utf8'));
    } catch {
      return undefined;
    }
  }

  /** One write of a fixed length, which neither a kill nor a full disk can tear. */
  #writeLedger(ledger: Ledger): void {
    const options = { flag: constants.O_WRONLY | constants.O_CREAT, mode: 0o600 };
    const text = JSON.stringify(ledger).padEnd(LEDGER_CHARS);
    writeFileSync(join(this.#root, 'ledger.json'), text, options as object);
  }
}

function mib(bytes: number): string {
  return `${Math.ceil(bytes / 2 ** 20).toLocaleString('en')} MiB`;
}
