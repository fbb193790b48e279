import {
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readlinkSync,
  renameSync,
  type Stats,
  symlinkSync,
  unlinkSync,
} from 'node:fs';
import { type FileHandle, open, writeFile } from 'node:fs/promises';
import { FileError, hasCode, paths } from '@tenon-mcp/protocol/roots';
import { reasonFor } from '../sandbox/errors.ts';
import { parentOf, type RealPath, type Sandbox } from '../sandbox/sandbox.ts';
import { openFile, statExisting, statOf } from './open.ts';
import { type Entry, removeSurveyed, survey } from './tree.ts';
import { makeFolders, temporaryBeside } from './write.ts';

/** A move or a copy. Neither ever replaces anything, and neither leaves half of a tree. */
export class Transfer {
  readonly #sandbox: Sandbox;
  readonly #from: RealPath;
  readonly #to: RealPath;
  readonly #signal: AbortSignal;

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
    for (const { real } of entries) this.#sandbox.checkChange(this.#under(this.#to, real));
    await this.#copyAll(entries, false);
  }

  async move(): Promise<void> {
    // A denied file must not come into view, nor another vanish, because its folder was renamed.
    if (this.#sandbox.policy.deny.length > 0) await this.#survey();
    makeFolders(this.#sandbox, parentOf(this.#to));
    try {
      this.#rename(this.#from);
      return;
    } catch (error) {
      if (!hasCode(error, 'EXDEV')) throw error;
    }
    const entries = await this.#survey();
    await this.#copyAll(entries, true);
    await removeSurveyed(this.#sandbox, entries).catch((error: unknown) => {
      throw new FileError(
        `Copied whole to ${this.#to}, but not all of the source is gone: ${reasonFor(error)}`,
      );
    });
  }

  async #survey(): Promise<Entry[]> {
    const entries = await survey(this.#sandbox, this.#from, this.#signal);
    for (const { real } of entries) this.#sandbox.checkVisible(this.#under(this.#to, real));
    return entries;
  }

  #under(top: RealPath, source: RealPath): RealPath {
    return (top + source.slice(this.#from.length)) as RealPath;
  }

  /** The copy grows under a temporary name, and takes the real one when it is whole. */
  async #copyAll(entries: Entry[], isMove: boolean): Promise<void> {
    makeFolders(this.#sandbox, parentOf(this.#to));
    const temporary = temporaryBeside(this.#to);
    try {
      for (const entry of entries)
        await this.#copyOne(entry, this.#under(temporary, entry.real), isMove);
      // Last, because a folder may not be writable once it has its mode.
      for (const { real, stats } of entries.toReversed()) {
        if (stats.isDirectory())
          await this.#finishFolder(this.#under(temporary, real), stats, isMove);
      }
      this.#rename(temporary);
    } catch (error) {
      const made = survey(this.#sandbox, temporary, new AbortController().signal);
      await made.then((partial) => removeSurveyed(this.#sandbox, partial)).catch(() => {});
      throw error;
    }
  }

  async #copyOne({ real, stats }: Entry, to: RealPath, isMove: boolean): Promise<void> {
    this.#signal.throwIfAborted();
    using target = this.#sandbox.pin(to);
    if (stats.isDirectory()) {
      mkdirSync(target.path, 0o700);
    } else if (stats.isSymbolicLink()) {
      using link = this.#sandbox.pin(real);
      symlinkSync(readlinkSync(link.path, 'buffer'), target.path);
    } else {
      using source = openFile(this.#sandbox, real);
      await using copy = await open(target.path, 'wx', 0o600);
      await writeFile(copy, source.chunks(0, this.#signal));
      await adopt(copy, stats, isMove);
      await copy.sync();
    }
  }

  async #finishFolder(folder: RealPath, stats: Stats, isMove: boolean): Promise<void> {
    if (process.platform === 'win32') return;
    using pinned = this.#sandbox.pin(folder);
    await using handle = await open(pinned.path, constants.O_DIRECTORY | constants.O_NOFOLLOW);
    await adopt(handle, stats, isMove);
  }

  /** rename() replaces a file in silence, so the name is first claimed with an empty one. */
  #rename(from: RealPath): void {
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

/** A copy takes the mode, and a move the owner and times too, as far as the disk and our rights go. */
async function adopt(handle: FileHandle, stats: Stats, isMove: boolean): Promise<void> {
  const ifPossible = (error: unknown): void => {
    if (!hasCode(error, 'EPERM', 'EINVAL', 'ENOTSUP')) throw error;
  };
  if (isMove) await handle.chown(stats.uid, stats.gid).catch(ifPossible);
  // A file's set-user bits must not pass to another owner.
  await handle.chmod(stats.mode & (stats.isDirectory() ? 0o3777 : 0o777)).catch(ifPossible);
  if (isMove) await handle.utimes(stats.atime, stats.mtime).catch(ifPossible);
}

function alreadyThere(real: RealPath): FileError {
  return new FileError(`${real} already exists, and is never replaced. Give the full new name.`);
}
