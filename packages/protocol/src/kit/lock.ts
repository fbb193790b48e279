import { once } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { FileError, hasCode } from '../roots/errors.ts';

const TIMEOUT_MS = 60_000;
const LONGEST_PAUSE_MS = 20;
/** Some versions of Node pad an abstract socket's name to this length, and some do not. */
const SOCKET_NAME_BYTES = 108;
/** On macOS and the BSDs, this flag makes open() take a flock(). */
const O_EXLOCK = 0x20;

/** Another process held the lock for too long. */
export class LockTimeout extends FileError {}

/**
 * Takes a mutex that all of this user's processes share. The kernel holds it, so a kill frees it.
 *
 * @example
 * using _lock = await acquireLock(`git:${repository}`, signal);
 */
export async function acquireLock(
  name: string,
  signal: AbortSignal,
  timeoutMs: number = TIMEOUT_MS,
): Promise<Disposable> {
  const deadline = performance.now() + timeoutMs;
  const take = async (key: string): Promise<Disposable> => {
    for (let pause = 1; ; pause = Math.min(pause * 1.2, LONGEST_PAUSE_MS)) {
      signal.throwIfAborted();
      const release = await tryLock(key);
      if (release) return { [Symbol.dispose]: release };
      if (performance.now() > deadline) {
        throw new LockTimeout(
          `Another server has been making a change for over ${timeoutMs / 1000} s. ` +
            'Nothing was changed here; try again when it is done.',
        );
      }
      await sleep(pause);
    }
  };
  const key = `tenon-${digest(`${process.getuid?.() ?? homedir()}:${name}`)}`;
  // Whoever waits holds the turnstile, so a busy process cannot take the lock twice in a row.
  const turnstile = await take(`${key}-next`);
  try {
    return await take(key);
  } finally {
    turnstile[Symbol.dispose]();
  }
}

function digest(text: string): string {
  // Loaded late, so that a server starts without it.
  return process.getBuiltinModule('node:crypto').hash('sha256', text).slice(0, 32);
}

/** Gives the function that releases the lock, or nothing if it is taken. */
async function tryLock(key: string): Promise<(() => void) | undefined> {
  try {
    if (process.platform === 'linux') return await bind(`\0${key}`.padEnd(SOCKET_NAME_BYTES, '.'));
    if (process.platform === 'win32') return await bind(`\\\\.\\pipe\\${key}`);
    // Not tmpdir(): hosts start their servers with different environments.
    const { O_CREAT, O_NOFOLLOW, O_NONBLOCK } = constants;
    const fd = openSync(`/tmp/${key}.lock`, O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_EXLOCK, 0o600);
    return () => closeSync(fd);
  } catch (error) {
    if (hasCode(error, 'EADDRINUSE', 'EAGAIN')) return undefined;
    throw error;
  }
}

/** Only one process can listen on a name, and these names have no file. */
async function bind(path: string): Promise<() => void> {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen({ path, exclusive: true }).unref(), 'listening');
  return () => void server.close();
}
