import { type ChildProcessWithoutNullStreams, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { onExit } from 'signal-exit';

const WINDOWS = process.platform === 'win32';
/** How long a server gets to leave after the end of its input, and again after SIGTERM. */
const GRACE_MS = 2000;
const GRACE_AT_EXIT_MS = 300;
const POLL_MS = 10;

const running = new Set<ProcessTree>();
let forgetExit: (() => void) | undefined;

/** A process and all that it starts: behind `npx` or a shell, the server is a grandchild. */
export class ProcessTree {
  readonly child: ChildProcessWithoutNullStreams;

  constructor(command: string, args: string[], options: { cwd?: string; env?: NodeJS.ProcessEnv }) {
    // Detached, it leads a process group, to which one signal can be sent.
    const settings = { ...options, detached: !WINDOWS, windowsHide: true };
    this.child = spawn(command, args, settings) as ChildProcessWithoutNullStreams;
    running.add(this);
    forgetExit ??= onExit(ProcessTree.#stopAllNow);
  }

  /** Closes its input, then asks, then insists. */
  async stop(): Promise<void> {
    const { stdin, stdout, stderr } = this.child;
    stdin.end();
    await until(() => this.#hasExited());
    if (this.#signal('SIGTERM')) await until(() => !this.isRunning());
    if (this.#signal('SIGKILL')) await until(() => this.#hasExited());
    for (const pipe of [stdin, stdout, stderr]) pipe.destroy();
    running.delete(this);
    if (running.size > 0) return;
    forgetExit?.();
    forgetExit = undefined;
  }

  /** Whether any of its processes still runs. On Windows, only the first can be seen. */
  isRunning(): boolean {
    if (process.platform !== 'linux') return this.#signal(0);
    // In a container nobody may collect the dead, and they would still take a signal.
    return this.#signal(0) && readdirSync('/proc').some((pid) => isLiveMember(pid, this.child.pid));
  }

  static #stopAllNow(): void {
    const asked = [...running].filter((tree) => tree.#signal('SIGTERM'));
    // The event loop has stopped, so this is the only way to wait.
    if (asked.length > 0)
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, GRACE_AT_EXIT_MS);
    for (const tree of asked) tree.#signal('SIGKILL');
  }

  #hasExited(): boolean {
    const { pid, exitCode, signalCode } = this.child;
    return pid === undefined || exitCode !== null || signalCode !== null;
  }

  /** Whether anything was there to receive it. */
  #signal(signal: NodeJS.Signals | 0): boolean {
    const { pid } = this.child;
    if (pid === undefined) return false;
    if (WINDOWS) {
      if (this.#hasExited()) return false;
      if (signal) spawnSync('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true });
      return true;
    }
    try {
      return process.kill(-pid, signal);
    } catch {
      return false;
    }
  }
}

function isLiveMember(pid: string, group: number | undefined): boolean {
  try {
    const stat = /^\d+$/.test(pid) ? readFileSync(`/proc/${pid}/stat`, 'latin1') : '';
    const [state, , ownGroup] = stat.slice(stat.lastIndexOf(') ') + 2).split(' ');
    return state !== 'Z' && Number(ownGroup) === group;
  } catch {
    return false;
  }
}

async function until(isDone: () => boolean): Promise<void> {
  const deadline = performance.now() + GRACE_MS;
  while (!isDone() && performance.now() < deadline) await sleep(POLL_MS);
}
