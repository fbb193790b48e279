import {
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readlinkSync,
  renameSync,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import { open, writeFile } from 'node:fs/promises';
import { FileError, hasCode, paths } from '@tenon-mcp/protocol/roots';
import { reasonFor } from '../sandbox/errors.ts';
import { parentOf, type RealPath, type Sandbox } from '../sandbox/sandbox.ts';
import { type Inheritance, inherit } from './attributes.ts';
import { inNewFolders } from './folders.ts';
import { openFile, statExisting, statOf } from './open.ts';
import { type Entry, relocated, removeSurveyed, survey } from './tree.ts';
import { temporaryBeside } from './write.ts';

/** A move or a copy. Neither ever replaces anything, and neither leaves half of a tree. */
export class Transfer {
  readonly #sandbox: Sandbox;
  readonly #from: RealPath;
  readonly #to: RealPath;
  readonly #signal: AbortSignal;
  /** The extended attributes that a copy could not be given. */
  readonly lostAttributes = new Set<string>();

  constructor(sandbox: Sandbox, from: RealPath, to: RealPath, signal: AbortSignal) {
    statExisting(sandbox, from);
    if (statOf(sandbox, to)) throw alreadyThere(to);
    if (paths.contains(from, to)) throw new FileError(`${to} is inside ${from}.`);
    this.#sandbox = sandbox;
    this.#from = from;
    this.#to = to;
    this.#signal = signal;
  }

  async copy(): Promise<void> {
    const entries = await this.#survey();
    for (const { real } of entries)
      this.#sandbox.checkEntry(real, relocated(real, this.#from, this.#to));
    await inNewFolders(this.#sandbox, parentOf(this.#to), () => this.#copyAll(entries, 'copy'));
  }

  async move(): Promise<void> {
    // A denied file must not come into view, nor another vanish, because its folder was renamed.
    if (this.#sandbox.policy.deny.length > 0) await this.#survey();
    const copied = await inNewFolders(this.#sandbox, parentOf(this.#to), async () => {
      try {
        this.#rename(this.#from);
        return [];
      } catch (error) {
        if (!hasCode(error, 'EXDEV')) throw error;
      }
      const entries = await this.#survey();
      await this.#copyAll(entries, 'move');
      return entries;
    });
    // The copy has its name, so it is too late to cancel.
    await removeSurveyed(this.#sandbox, copied).catch((error: unknown) => {
      throw new FileError(
        `Copied whole to ${this.#to}, but not all of the source is gone. ${reasonFor(error)}`,
      );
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
    const temporary = temporaryBeside(this.#to);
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
      this.#rename(temporary);
    } catch (error) {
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

  /** rename() replaces a file in silence, so the name is first claimed with an empty one. */
  #rename(from: RealPath): void {
    this.#signal.throwIfAborted();
    using source = this.#sandbox.pin(from);
    using target = this.#sandbox.pin(this.#to);
    // A folder can replace only an empty folder, which loses nothing.
    const claims = !statExisting(this.#sandbox, from).isDirectory();
    try {
      if (claims) closeSync(openSync(target.path, 'wx'));
    } catch (error) {
      throw hasCode(error, 'EEXIST') ? alreadyThere(this.#to) : error;
    }
    try {
      renameSync(source.path, target.path);
    } catch (error) {
      if (claims) unlinkSync(target.path);
      throw error;
    }
  }
}

/** Gives one entry another spelling of its own name, where the disk takes both for the same. */
export function respell(sandbox: Sandbox, real: RealPath, respelt: RealPath): void {
  using source = sandbox.pin(real);
  using target = sandbox.pin(respelt);
  renameSync(source.path, target.path);
}

function alreadyThere(real: RealPath): FileError {
  return new FileError(`${real} already exists, and is never replaced. Give the full new name.`);
}
