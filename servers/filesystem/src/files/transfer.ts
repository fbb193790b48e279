import {
  chmodSync,
  constants,
  mkdirSync,
  readlinkSync,
  renameSync,
  type Stats,
  symlinkSync,
} from 'node:fs';
import { open, writeFile } from 'node:fs/promises';
import { FileError, hasCode, paths } from '@tenon-mcp/protocol/roots';
import { reasonFor } from '../sandbox/errors.ts';
import type { RealPath, Sandbox } from '../sandbox/sandbox.ts';
import { type Inheritance, inherit } from './attributes.ts';
import { openFile, statExisting, statOf } from './open.ts';
import { type Entry, relocated, removeSurveyed, survey } from './tree.ts';
import { type Job, temporaryBeside } from './write.ts';

/** A move or a copy. Neither ever replaces anything, and neither leaves half of a tree. */
export class Transfer {
  readonly #sandbox: Sandbox;
  readonly #from: RealPath;
  readonly #to: RealPath;
  readonly #signal: AbortSignal;
  readonly #token: string;
  readonly #opensFolders: boolean;
  /** The extended attributes that a copy could not be given. */
  readonly lostAttributes = new Set<string>();
  /** Set once the whole stands at the destination, whatever fails after that. */
  hasArrived = false;
  hasFailedToCopy = false;

  constructor({ sandbox, signal, token, opensFolders = false }: Job, from: RealPath, to: RealPath) {
    this.#sandbox = sandbox;
    this.#from = from;
    this.#to = to;
    this.#signal = signal;
    this.#token = token;
    this.#opensFolders = opensFolders;
    statExisting(sandbox, from);
    this.#checkFree();
    if (paths.contains(from, to)) throw new FileError(`${to} is inside ${from}.`);
  }

  async copy(): Promise<void> {
    const entries = await this.#survey();
    for (const { real } of entries)
      this.#sandbox.checkEntry(real, relocated(real, this.#from, this.#to));
    await this.#copyAll(entries, 'copy');
  }

  async move(): Promise<void> {
    // A denied file must not come into view, nor another vanish, because its folder was renamed.
    if (this.#sandbox.policy.deny.length > 0) await this.#survey();
    try {
      return this.#arrive(this.#from);
    } catch (error) {
      if (!hasCode(error, 'EXDEV')) throw error;
    }
    const entries = await this.#survey();
    await this.#copyAll(entries, 'move');
    await this.#removeSource(entries).catch((error: unknown) => {
      throw new FileError(
        `${this.#from} was copied whole, but not all of it is gone. ${reasonFor(error)}`,
      );
    });
  }

  /** It loses its name first, so that a kill leaves no half of it there. It is too late to cancel. */
  async #removeSource(entries: Entry[]): Promise<void> {
    const aside = temporaryBeside(this.#from, this.#token);
    rename(this.#sandbox, this.#from, aside);
    const moved = entries.map(({ real, stats }) => ({
      real: relocated(real, this.#from, aside),
      stats,
    }));
    for (const { real, stats } of moved) {
      if (this.#isClosed(stats)) setMode(this.#sandbox, real, stats.mode | 0o200);
    }
    await removeSurveyed(this.#sandbox, moved).catch((error: unknown) => {
      if (!statOf(this.#sandbox, this.#from)) rename(this.#sandbox, aside, this.#from);
      throw new FileError(reasonFor(error).replaceAll(aside, this.#from));
    });
  }

  async #survey(): Promise<Entry[]> {
    const entries = await survey(this.#sandbox, this.#from, this.#signal);
    for (const { real } of entries)
      this.#sandbox.checkVisible(relocated(real, this.#from, this.#to));
    return entries;
  }

  /** The copy grows under a temporary name, and takes the real one when it is whole. */
  async #copyAll(entries: Entry[], kind: Inheritance): Promise<void> {
    const temporary = temporaryBeside(this.#to, this.#token);
    const copyOf = ({ real }: Entry): RealPath => relocated(real, this.#from, temporary);
    try {
      for (const entry of entries) await this.#copyOne(entry, copyOf(entry), kind);
      // Last, because a folder may not be writable once it has its mode.
      for (const entry of entries.toReversed()) {
        if (entry.stats.isDirectory()) await this.#finishFolder(entry, copyOf(entry), kind);
      }
      if (kind === 'move' && this.lostAttributes.size > 0) {
        throw new FileError(
          `${this.#to} could not be given ${[...this.lostAttributes].join(', ')}. ` +
            'Nothing was moved. copy_file makes a copy without them.',
        );
      }
      this.#arrive(temporary);
    } catch (error) {
      this.hasFailedToCopy = true;
      const made = survey(this.#sandbox, temporary, new AbortController().signal);
      await made.then((partial) => removeSurveyed(this.#sandbox, partial)).catch(() => {});
      throw error;
    }
  }

  async #copyOne({ real, stats }: Entry, to: RealPath, kind: Inheritance): Promise<void> {
    this.#signal.throwIfAborted();
    using target = this.#sandbox.pin(to);
    using original = this.#sandbox.pin(real);
    if (stats.isDirectory()) {
      mkdirSync(target.path, 0o700);
    } else if (stats.isSymbolicLink()) {
      symlinkSync(readlinkSync(original.path, 'buffer'), target.path);
    } else {
      using source = openFile(this.#sandbox, real);
      await using copy = await open(target.path, 'wx', 0o600);
      await writeFile(copy, source.chunks(0, this.#signal));
      this.#note(await inherit({ ...target, fd: copy.fd }, { ...original, stats }, kind));
      await copy.sync();
    }
  }

  async #finishFolder({ real, stats }: Entry, to: RealPath, kind: Inheritance): Promise<void> {
    if (process.platform === 'win32') return;
    using target = this.#sandbox.pin(to);
    using original = this.#sandbox.pin(real);
    await using copy = await open(target.path, constants.O_DIRECTORY | constants.O_NOFOLLOW);
    this.#note(await inherit({ ...target, fd: copy.fd }, { ...original, stats }, kind));
  }

  #note(lost: string[]): void {
    for (const name of lost) this.lostAttributes.add(name);
  }

  /** rename() replaces a file in silence, so nothing comes between the last look and it. */
  #arrive(from: RealPath): void {
    this.#signal.throwIfAborted();
    this.#checkFree();
    // A folder gets a new parent only if it is writable itself.
    const stats = statExisting(this.#sandbox, from);
    const isClosed = this.#isClosed(stats);
    if (isClosed) setMode(this.#sandbox, from, stats.mode | 0o200);
    try {
      rename(this.#sandbox, from, this.#to);
      this.hasArrived = true;
    } finally {
      if (isClosed) setMode(this.#sandbox, this.hasArrived ? this.#to : from, stats.mode);
    }
  }

  #isClosed(stats: Stats): boolean {
    const isOurs = stats.uid === process.getuid?.();
    return this.#opensFolders && isOurs && stats.isDirectory() && (stats.mode & 0o200) === 0;
  }

  #checkFree(): void {
    if (!statOf(this.#sandbox, this.#to) || isRespelling(this.#sandbox, this.#from, this.#to))
      return;
    throw new FileError(
      `${this.#to} already exists, and is never replaced. Give the full new name.`,
    );
  }
}

/** Whether these are two spellings of one entry, on a disk that takes both for the same. */
export function isRespelling(sandbox: Sandbox, one: RealPath, other: RealPath): boolean {
  if (one === other || paths.fold(one) !== paths.fold(other)) return false;
  const [first, second] = [statOf(sandbox, one), statOf(sandbox, other)];
  return first !== undefined && first.ino === second?.ino;
}

function rename(sandbox: Sandbox, from: RealPath, to: RealPath): void {
  using source = sandbox.pin(from);
  using target = sandbox.pin(to);
  renameSync(source.path, target.path);
}

function setMode(sandbox: Sandbox, folder: RealPath, mode: number): void {
  using pinned = sandbox.pinFolder(folder);
  chmodSync(pinned.path, mode);
}
