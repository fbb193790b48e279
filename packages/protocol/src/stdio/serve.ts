import type { Server } from '../server/server.ts';
import { type StdioOptions, StreamConnection } from './connection.ts';

/**
 * Serves on stdin and stdout, and exits the process when the client leaves or a signal comes.
 * From here on, whatever else is written to stdout goes to stderr.
 */
export function serveStdio<Shared>(server: Server<Shared>, options?: StdioOptions): void {
  const { stdin, stdout } = process;
  const connection = new StreamConnection(server, stdin, stdout, options);
  stdout.write = process.stderr.write.bind(process.stderr);
  // A host that stops reading our log must not take the server down with it.
  process.stderr.on('error', () => {});
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'])
    process.on(signal, () => connection.close());
  void connection.closed.then(async () => {
    await server.options.close?.();
    process.exit(0);
  });
}
