import { DRAIN_MS } from '../http/handler.ts';
import { DEFAULT_PORT, type ListenOptions, listenHttp } from '../http/listen.ts';
import { hostName, toOrigin } from '../http/origins.ts';
import { isToken } from '../http/token.ts';
import { exitWhenDone } from '../server/exit.ts';
import type { Server } from '../server/server.ts';
import { type FlagValues, UsageError, wholeNumber } from './flags.ts';
import type { HTTP_FLAGS } from './shared-flags.ts';

/** Serves over HTTP as the flags say, until a signal comes. */
export async function serveHttp<Shared>(
  server: Server<Shared>,
  flags: FlagValues<typeof HTTP_FLAGS>,
  maxMessageBytes: number,
): Promise<void> {
  const options = { ...readFlags(flags), token: takeToken(), maxMessageBytes };
  const listening = await listenHttp(server, options).catch((error: unknown) => {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new UsageError(`Cannot listen (${error.message}). Choose another --port or --host.`);
  });
  exitWhenDone(server, listening, DRAIN_MS + 2000);
  console.error(`Listening on ${listening.url}`);
}

function readFlags(flags: FlagValues<typeof HTTP_FLAGS>): ListenOptions {
  const { 'allow-host': allowedHosts = [], 'allow-origin': allowedOrigins = [] } = flags;
  if (!allowedHosts.every(hostName)) {
    throw new UsageError('--allow-host takes one name, such as mcp.example.com.');
  }
  if (!allowedOrigins.every(toOrigin)) {
    throw new UsageError('--allow-origin takes one origin, such as https://app.example.com.');
  }
  const host = flags.host?.replace(/^\[(.*)\]$/, '$1');
  if (host !== undefined && !/^([\w.-]+|[\da-f.]*:[\da-f.]*:[\w:.%]*)$/i.test(host)) {
    throw new UsageError('--host takes a name or an address, with no port.');
  }
  const port = wholeNumber('port', flags.port ?? String(DEFAULT_PORT), 0, 65_535);
  return { host, port, allowedHosts, allowedOrigins };
}

/** Taken out of the environment, so that no program that a tool runs inherits it. */
function takeToken(): string | undefined {
  const token = process.env.MCP_AUTH_TOKEN?.trim();
  delete process.env.MCP_AUTH_TOKEN;
  if (!token || isToken(token)) return token;
  throw new UsageError('MCP_AUTH_TOKEN must be visible ASCII, with no spaces.');
}
