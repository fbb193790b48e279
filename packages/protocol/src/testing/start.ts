import { type ChildProcessWithoutNullStreams, type SpawnOptions, spawn } from 'node:child_process';
import { PassThrough } from 'node:stream';
import type { Server } from '../server/server.ts';
import { type StdioOptions, StreamConnection } from '../stdio/connection.ts';
import { RawClient, type RawClientOptions } from './raw-client.ts';

/** A client joined to a server in this process, through the same bytes as on stdio. */
export function joinInProcess<Shared>(
  server: Server<Shared>,
  options: RawClientOptions & StdioOptions = {},
): RawClient {
  const [toServer, toClient] = [new PassThrough(), new PassThrough()];
  void new StreamConnection(server, toServer, toClient, options).closed.then(() => toClient.end());
  return new RawClient(toClient, toServer, options);
}

export interface SpawnedServer {
  client: RawClient;
  child: ChildProcessWithoutNullStreams;
  /** Resolves to the exit status, or to the signal that ended the process. */
  exited: Promise<number | string | null>;
  stderr(): string;
}

export function spawnServer(
  command: string,
  args: string[],
  options: RawClientOptions & Omit<SpawnOptions, 'stdio'> = {},
): SpawnedServer {
  const child = spawn(command, args, options);
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr += text;
  });
  return {
    child,
    client: new RawClient(child.stdout, child.stdin, options),
    exited: new Promise((resolve) => child.on('close', (code, signal) => resolve(code ?? signal))),
    stderr: (): string => stderr,
  };
}
