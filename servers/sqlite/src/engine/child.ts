import { Worker } from 'node:worker_threads';
import { recover, type Settings } from '../database/open.ts';
import { Reader } from '../database/reader.ts';
import { rehearse, write } from '../database/write.ts';
import type { FromChild, Jobs, ToChild } from './jobs.ts';

/** A query holds this thread and cannot be interrupted, so another looks out for the server's death. */
const WATCHDOG = `
  const { workerData: server } = require('node:worker_threads');
  setInterval(() => {
    try {
      if (process.ppid === server) return process.kill(server, 0);
    } catch {}
    process.kill(process.pid, 'SIGKILL');
  }, 200);`;

const settings = JSON.parse(process.argv[3] as string) as Settings;
const reader = new Reader(settings);
let commit = (): void => {};

function send(message: FromChild): void {
  process.send?.(message);
}

function mayCommit(): Promise<void> {
  return new Promise((resolve) => {
    commit = resolve;
    send('may I commit?');
  });
}

const writing: Omit<Jobs, keyof Reader> = {
  rehearse: (query): ReturnType<Jobs['rehearse']> => rehearse(settings, query),
  write: (request): ReturnType<Jobs['write']> => write(settings, request, mayCommit),
  recover: (): void => recover(settings),
};

process.on('message', async (message: ToChild) => {
  if (message === 'commit') return commit();
  const { job, input } = message;
  const owner = (job in writing ? writing : reader) as Jobs;
  try {
    send({ output: (await owner[job](input as never)) ?? null });
  } catch (error) {
    send({ failure: (error as Error).message });
  }
});
process.on('disconnect', () => process.exit());
// Ctrl-C reaches the whole process group. It is for the server to say what stops, and when.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
new Worker(WATCHDOG, { eval: true, workerData: Number(process.argv[4]) }).unref();
send('ready');
