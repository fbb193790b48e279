import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import * as z from 'zod';
import { Header } from '../http/headers.ts';
import { decode } from '../jsonrpc/codec.ts';
import { ErrorCode, ProtocolError } from '../jsonrpc/errors.ts';
import { ConnectionError, excerpt, HttpError, NoReply, SessionLost } from './errors.ts';
import { readBody } from './http-bodies.ts';

const MAX_REDIRECTS = 5;
/** Under the five seconds after which many servers close an idle connection. */
const IDLE_MS = 4000;
const MAX_ERROR_BYTES = 1024 * 1024;

const ErrorBody = z.object({
  id: z.unknown().optional(),
  error: z.object({ code: z.int(), message: z.string(), data: z.unknown().optional() }),
});

export interface Outgoing {
  method: 'POST' | 'GET' | 'DELETE';
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
}

/** HTTP to one URL. Not `fetch`, which gives up on a stream or a call that is silent for 5 minutes. */
export class HttpWire {
  /** The URL without its query or password, either of which may be a secret. */
  readonly name: string;
  readonly #url: URL;
  readonly #headers: Outgoing['headers'];
  readonly #module: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor(url: string | URL, headers: Outgoing['headers']) {
    if (!URL.canParse(String(url)) || !/^https?:$/.test(new URL(url).protocol)) {
      throw new TypeError('The URL of a server must begin with http:// or https://.');
    }
    this.#url = new URL(url);
    this.#headers = headers;
    this.name = this.#url.origin + this.#url.pathname;
    this.#module = this.#url.protocol === 'https:' ? https : http;
    this.#agent = new this.#module.Agent({ keepAlive: true, timeout: IDLE_MS });
  }

  /** Throws unless the status is a success. */
  async send(outgoing: Outgoing): Promise<IncomingMessage> {
    const response = await this.#follow({
      ...outgoing,
      headers: { ...this.#headers, ...outgoing.headers },
    });
    const { statusCode: status = 0 } = response;
    if (status < 300) return response;
    const body = await readBody(response, MAX_ERROR_BYTES).catch(() => Buffer.alloc(0));
    const { id, error } = ErrorBody.safeParse(decode(body)).data ?? {};
    // A 404 that bears an unknown method's code is about the method, not the session.
    if (
      status === 404 &&
      outgoing.headers[Header.session] &&
      error?.code !== ErrorCode.methodNotFound
    ) {
      throw new SessionLost(`${this.name} no longer knows the session.`);
    }
    // An error that bears an id is the server's answer, whatever the status. So is a modern one.
    const isAnswer =
      (id ?? null) !== null || (status === 400 && error?.code !== ErrorCode.invalidRequest);
    if (error && isAnswer && status !== 401 && status !== 403) {
      throw new ProtocolError(error.code, error.message, error.data);
    }
    const said = excerpt(error?.message ?? response.headers.location ?? body.toString());
    throw new HttpError(status, `${this.name} answered HTTP ${status}. ${said}`.trim());
  }

  close(): void {
    this.#agent.destroy();
  }

  /** Follows redirects only within the origin, since the headers may hold a token. */
  async #follow(outgoing: Outgoing): Promise<IncomingMessage> {
    let url = this.#url;
    for (let redirects = 0; ; redirects++) {
      const response = await this.#sendTo(url, outgoing);
      const { location } = response.headers;
      if (!location || ![307, 308].includes(response.statusCode ?? 0)) return response;
      response.destroy();
      url = new URL(location, url);
      if (url.origin !== this.#url.origin || redirects === MAX_REDIRECTS) {
        throw new ConnectionError(
          `${this.name} redirects to ${url.origin}${url.pathname}, which is not followed.`,
        );
      }
    }
  }

  #sendTo(url: URL, { body, signal, ...options }: Outgoing): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const request = this.#module.request(url, { ...options, agent: this.#agent }, resolve);
      const abort = (): void => void request.destroy();
      signal.addEventListener('abort', abort);
      request.on('close', () => signal.removeEventListener('abort', abort));
      request.on('error', (error: NodeJS.ErrnoException) => {
        reject(new NoReply(`No reply from ${this.name}: ${error.message || error.code}`));
      });
      request.end(body);
    });
  }
}
