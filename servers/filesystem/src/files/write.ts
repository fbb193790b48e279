import {
  constants,
  fsyncSync,
  ftruncateSync,
  mkdirSync,
  renameSync,
  type Stats,
  writeSync,
} from 'node:fs';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { FileError, hasCode } from '@tenon-mcp/protocol/roots';
import { childOf, parentOf, type RealPath, type Sandbox } from '../sandbox/sandbox.ts';
import { type Encoding, encodingOf, utf8 } from './encoding.ts';
import { isUnchanged, type OpenFile, openFile, statOf } from './open.ts';

export const MAX_EDIT_BYTES: number = 32 * 1024 * 1024;
const SMALL_APPEND_BYTES = 64 * 1024;

/** Set where a write did something that its caller might not expect. */
export type Caveat = string | undefined;

export function makeFolders(sandbox: Sandbox, real: RealPath): void {
  const stats = statOf(sandbox, real);
  if (stats?.isDirectory()) return;
  if (stats) throw new FileError(`${real} exists and is not a directory.`);
  if (sandbox.policy.allowed.includes(real)) throw new FileError(`${real} no longer exists.`);
  makeFolders(sandbox, parentOf(real));
  using pinned = sandbox.pin(real);
  mkdirSync(pinned.path);
}

/** Short, so that it fits wherever the longest name does. */
export function temporaryBeside(real: RealPath): RealPath {
  return childOf(parentOf(real), `.tenon-${crypto.randomUUID().slice(0, 13)}.tmp`);
}

/** Gives a file new content. With `readAs`, it refuses if the file has changed since that read. */
export async function replaceContent(
  sandbox: Sandbox,
  real: RealPath,
  bytes: Buffer,
  readAs?: Stats,
): Promise<Caveat> {
  const checkUnchanged = (): void => {
    if (!readAs || isUnchanged(readAs, statOf(sandbox, real))) return;
    throw new FileError(
      `Another program changed ${real} just now. Nothing was written; try again.`,
    );
  };
  const old = statOf(sandbox, real) && checkWritable(sandbox, real);
  if (!old) makeFolders(sandbox, parentOf(real));
  // rename() would cut the other hard links loose.
  let reason = 'it has other hard links';
  if (!old || old.nlink <= 1) {
    try {
      await swapIn(sandbox, real, bytes, old, checkUnchanged);
      return undefined;
    } catch (error) {
      if (!old || !hasCode(error, 'EACCES', 'EPERM', 'EINVAL', 'EBUSY', 'EROFS')) throw error;
      reason = 'its owner or its folder allows no replacement';
    }
  }
  checkUnchanged();
  using file = openFile(sandbox, real, constants.O_WRONLY);
  overwrite(file, bytes);
  return `Written in place, not atomically, because ${reason}.`;
}

/** A reader never sees a byte order mark, so text that replaces a file's keeps its encoding. */
export async function writeText(sandbox: Sandbox, real: RealPath, text: string): Promise<Caveat[]> {
  const encoding = text !== '' && statOf(sandbox, real) ? storedEncoding(sandbox, real) : utf8;
  const isMarked = encoding.mark.length > 0;
  const body = encoding.encode(isMarked ? text.replace(/^\ufeff/, '') : text);
  const caveat = await replaceContent(sandbox, real, Buffer.concat([encoding.mark, body]));
  const kept = `Kept as ${encoding.name.toUpperCase()} with a byte order mark. To drop that, empty the file first.`;
  return [caveat, isMarked ? kept : undefined];
}

function storedEncoding(sandbox: Sandbox, real: RealPath): Encoding {
  using file = openFile(sandbox, real);
  return encodingOf(file.readAt(0, 4));
}

export async function appendText(sandbox: Sandbox, real: RealPath, text: string): Promise<Caveat> {
  let whole: Buffer;
  let readAs: Stats;
  {
    using file = openFile(sandbox, real, constants.O_RDWR | constants.O_APPEND);
    // ASCII suits any file but a binary or UTF-16 one. Other text must match the file's encoding.
    const isAscii = !/\P{ASCII}/u.test(text);
    const start = file.readAt(0, isAscii ? SMALL_APPEND_BYTES : MAX_EDIT_BYTES);
    const encoding = encodingOf(start);
    if (!isAscii || start.includes(0)) encoding.decode(start, real, true);
    const bytes = encoding.encode(text);
    // One short write is all but atomic, and keeps the file that a running program may be logging to.
    const isSmall = bytes.length <= SMALL_APPEND_BYTES;
    if (isSmall || file.stats.size > MAX_EDIT_BYTES) {
      extend(file, bytes);
      return isSmall ? undefined : 'Appended in place, not atomically, because the file is large.';
    }
    whole = Buffer.concat([file.readAt(0, file.stats.size), bytes]);
    readAs = file.stats;
  }
  return replaceContent(sandbox, real, whole, readAs);
}

/** rename() asks nothing of the file itself, so without this a read-only file would be replaced. */
function checkWritable(sandbox: Sandbox, real: RealPath): Stats {
  using file = openFile(sandbox, real, constants.O_WRONLY);
  return file.stats;
}

/** The content is whole and on the disk before it takes the name. */
async function swapIn(
  sandbox: Sandbox,
  real: RealPath,
  bytes: Buffer,
  old: Stats | undefined,
  lastCheck: () => void,
): Promise<void> {
  using target = sandbox.pin(real);
  using temporary = sandbox.pin(temporaryBeside(real));
  const handle = await open(temporary.path, 'wx', old ? 0o600 : 0o666);
  try {
    await fill(handle, bytes, old).finally(() => handle.close());
    lastCheck();
    renameSync(temporary.path, target.path);
  } catch (error) {
    await rm(temporary.path, { force: true });
    throw error;
  }
}

async function fill(handle: FileHandle, bytes: Buffer, old: Stats | undefined): Promise<void> {
  await handle.writeFile(bytes);
  if (old) {
    const made = await handle.stat();
    if (made.uid !== old.uid || made.gid !== old.gid) await handle.chown(old.uid, old.gid);
    if (made.mode !== old.mode) await handle.chmod(old.mode);
  }
  await handle.sync();
}

/** Growth goes first, so a full disk shows before an old byte is touched. No await: no exit between. */
function overwrite(file: OpenFile, bytes: Buffer): void {
  const { size } = file.stats;
  if (bytes.length > size) extend(file, bytes.subarray(size));
  writeAll(file.fd, bytes.subarray(0, size), 0);
  ftruncateSync(file.fd, bytes.length);
  fsyncSync(file.fd);
}

function extend({ fd, stats }: OpenFile, bytes: Buffer): void {
  try {
    writeAll(fd, bytes, stats.size);
    fsyncSync(fd);
  } catch (error) {
    ftruncateSync(fd, stats.size);
    throw error;
  }
}

function writeAll(fd: number, bytes: Buffer, position: number): void {
  for (let done = 0; done < bytes.length; ) {
    done += writeSync(fd, bytes, done, bytes.length - done, position + done);
  }
}
