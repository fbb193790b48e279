import {
  constants,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  renameSync,
  type Stats,
  writeSync,
} from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { FileError, hasCode } from '@tenon-mcp/protocol/roots';
import { reasonFor } from '../sandbox/errors.ts';
import { childOf, parentOf, type RealPath, type Sandbox } from '../sandbox/sandbox.ts';
import { inherit } from './attributes.ts';
import { inNewFolders } from './folders.ts';
import { isUnchanged, type OpenFile, openFile, statOf } from './open.ts';
import { checkpoint } from './queue.ts';

/** Set where a write did something that its caller might not expect. */
export type Caveat = string | false | undefined;

class AttributesLost extends Error {}

/** Short, so that it fits wherever the longest name does. */
export function temporaryBeside(real: RealPath): RealPath {
  return childOf(parentOf(real), `.tenon-${crypto.randomUUID().slice(0, 13)}.tmp`);
}

/** Gives a file new content. With `readAs`, it refuses if the file has changed since that read. */
export async function replaceContent(
  sandbox: Sandbox,
  real: RealPath,
  bytes: Buffer,
  signal: AbortSignal,
  readAs?: Stats,
): Promise<Caveat> {
  const old = statOf(sandbox, real) && checkWritable(sandbox, real);
  const lastCheck = (): void => {
    signal.throwIfAborted();
    const now = statOf(sandbox, real);
    if (readAs ? isUnchanged(readAs, now) : old || !now) return;
    throw new FileError(
      `Another program changed ${real} just now. Nothing was written; try again.`,
    );
  };
  // rename() would cut the other hard links loose.
  let reason = 'it has other hard links';
  if (!old || old.nlink <= 1) {
    try {
      await inNewFolders(sandbox, parentOf(real), () =>
        swapIn(sandbox, real, bytes, old, lastCheck),
      );
      return undefined;
    } catch (error) {
      const isRefusal = hasCode(error, 'EACCES', 'EPERM', 'EINVAL', 'EBUSY', 'EROFS');
      if (!old || !(isRefusal || error instanceof AttributesLost)) throw error;
      reason = isRefusal
        ? 'its owner or its folder allows no replacement'
        : 'its extended attributes cannot be copied';
    }
  }
  await checkpoint(signal);
  lastCheck();
  using file = openFile(sandbox, real, constants.O_WRONLY);
  overwrite(file, bytes);
  return `Written in place, not atomically, because ${reason}.`;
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
    {
      await using file = handle;
      await file.writeFile(bytes);
      const made = { ...temporary, fd: file.fd };
      const lost = old ? await inherit(made, { ...target, stats: old }, 'replacement') : [];
      if (lost.length > 0) throw new AttributesLost();
      await file.sync();
    }
    lastCheck();
    renameSync(temporary.path, target.path);
  } catch (error) {
    await rm(temporary.path, { force: true });
    throw error;
  }
}

/** Growth goes first, so a full disk shows before an old byte is touched. No await: no exit between. */
function overwrite(file: OpenFile, bytes: Buffer): void {
  const { size } = file.stats;
  if (bytes.length > size) extend(file.fd, bytes.subarray(size), size);
  writeAll(file.fd, bytes.subarray(0, size), 0);
  ftruncateSync(file.fd, bytes.length);
  fsyncSync(file.fd);
}

/** Adds to a file: at `position`, or without one wherever O_APPEND puts it. A failure is cut back. */
export function extend(fd: number, bytes: Buffer, position?: number): void {
  const { size } = fstatSync(fd);
  let done = 0;
  try {
    while (done < bytes.length) {
      done += writeSync(
        fd,
        bytes,
        done,
        bytes.length - done,
        position === undefined ? null : position + done,
      );
    }
    fsyncSync(fd);
  } catch (error) {
    // Cutting back would take what another program has appended meanwhile.
    if (done > 0 && fstatSync(fd).size !== size + done) {
      throw new FileError(`Only ${done} of ${bytes.length} bytes were added: ${reasonFor(error)}`);
    }
    if (done > 0) ftruncateSync(fd, size);
    throw error;
  }
}

function writeAll(fd: number, bytes: Buffer, position: number): void {
  for (let done = 0; done < bytes.length; ) {
    done += writeSync(fd, bytes, done, bytes.length - done, position + done);
  }
}
